"""The published method and its command, against the authors' outputs and a plain version."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qstudy.commands.manifold import run_parameter_file
from qstudy.config.published_manifold import PublishedParameters
from qstudy.errors import QStudyError, TooLargeError
from qstudy.manifold.published import arrival_times
from qstudy.manifold.scan import LOGARITHMS, scan
from qstudy.manifold.shapes import sphere
from scipy.spatial.distance import cdist

POINTS = sphere(120).points
USUAL = {"logepsilon": -2.5, "alpha": 1, "dt": 0.2, "nProp": 4, "nColl": 3, "delta_PCA": 1.2}


def agreement(ours, theirs):
    return np.mean(np.abs(ours - theirs)[(ours > 0) | (theirs > 0)] < 1e-6)


@pytest.mark.parametrize("name", ["sphere_250", "sphere_1000"])
def test_the_command_gives_the_authors_output(tmp_path, name):
    folder = Path(os.environ.get("QSTUDY_TEST_REFERENCE", "/nonexistent"), "manifold")
    if not folder.is_dir():
        pytest.skip("needs the authors' outputs in $QSTUDY_TEST_REFERENCE/manifold")
    for suffix in (".csv", ".dat"):
        shutil.copy(folder / f"{name}{suffix}", tmp_path)
    subprocess.run(
        [sys.executable, "-m", "qstudy", "manifold", f"{name}.dat"], cwd=tmp_path, check=True
    )
    output = tmp_path / f"{name}.dat.out"
    assert output.read_text().startswith("0.0000000000,")
    expected = np.load(folder / f"{name}_expected.npz")["distances"]
    assert agreement(np.loadtxt(output, delimiter=","), expected) >= 0.99


def laplacian(epsilon):
    kernel = np.exp(-cdist(POINTS, POINTS, "sqeuclidean") / epsilon)
    weights = kernel / np.outer(kernel.sum(1), kernel.sum(1))
    return 4 / epsilon * (np.eye(len(POINTS)) - weights / weights.sum(1, keepdims=True))


def plain_times(own):
    """One packet at a time, with the whole propagator, in double precision."""
    (epsilon, h), squares = own.scales(), cdist(POINTS, POINTS, "sqeuclidean")
    values, vectors = np.linalg.eig(laplacian(epsilon))
    step = vectors * np.exp(1j * own.dt * np.sqrt(abs(values))) @ np.linalg.inv(vectors)

    def chart(i):
        radii = own.gamma * own.delta_PCA * np.arange(1, 999)
        near = (
            POINTS[squares[i] < next(r for r in radii if (squares[i] < r).sum() >= 50)] - POINTS[i]
        )
        frame = np.linalg.eigh(near.T @ near)[1][:, 1:]
        return (POINTS - POINTS[i]) @ frame, squares[i] < own.delta_PCA

    times = np.full(squares.shape, np.inf)
    for i in range(len(POINTS)):
        y, inside = chart(i) if own.PCA_PREP else (POINTS - POINTS[i], True)
        lengths = np.where(inside, np.linalg.norm(y, axis=1), np.inf)
        for j in np.argsort(lengths)[1 : own.nColl + 1]:
            wave = np.exp(-(lengths**2) / (2 * h)) * np.exp(-1j * y @ y[j] / lengths[j] / h)
            for n in range(1, own.nProp + 1):
                density = abs(wave := step @ wave) ** 2
                density[density <= own.prob_thresh * density.max()] = 0
                z, seen = chart(density.argmax()) if own.PCA_MEAS else (POINTS, True)
                gaps = np.linalg.norm(z - np.average(z, 0, density * seen), axis=1)
                hit = density.argmax() if own.USE_MAX else np.where(seen, gaps, np.inf).argmin()
                times[i, hit] = times[hit, i] = min(times[i, hit], n * own.dt)
    return np.where(np.isinf(times) | np.eye(len(POINTS), dtype=bool), 0, times)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"USE_MAX": "T", "PCA_MEAS": "1"},
        {"prob_thresh": 0.3},
        {"PCA_PREP": "true", "PCA_dims": 2},
        {"PCA_PREP": True, "PCA_MEAS": True, "PCA_dims": 0.7, "prob_thresh": 0.1},
    ],
)
def test_every_option_matches_a_plain_version(options):
    parameters = PublishedParameters(**USUAL | options)
    assert agreement(arrival_times(POINTS, parameters), plain_times(parameters)) >= 0.99


def test_the_scan_matches_a_plain_version():
    table, (i,) = scan(POINTS, 1), np.random.default_rng(0).integers(len(POINTS), size=1)
    y = POINTS - POINTS[i]
    lengths = np.linalg.norm(y, axis=1)
    j = np.argsort(lengths)[1]
    for row, column in [(15, 18), (14, 20), (20, 20)]:
        epsilon, h = np.exp(LOGARITHMS[[row, column]])
        wave = np.exp(-(lengths**2) / (2 * h) - 1j * y @ y[j] / lengths[j] / h)
        energy = np.vdot(wave, laplacian(epsilon) @ wave).real / np.vdot(wave, wave).real
        assert table[row, column] == pytest.approx(min(1, abs(h**2 * energy - 1)))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(points=POINTS, layout="distances", **keys):
        np.savetxt("data.csv", points, delimiter=",")
        Path("my.dat").write_text(json.dumps(USUAL | keys))
        run_parameter_file(Path("my.dat"), layout)
        return np.loadtxt("my.dat.out", delimiter=",")

    return command


@pytest.mark.parametrize(
    ("points", "keys"),
    [
        (POINTS, {"nProp": 4.0, "USE_MAX": False, "verbose": True, "unknown": 1}),
        (POINTS[:20], {"nColl": 50, "PCA_PREP": "t", "PCA_MEAS": "t", "delta_PCA": 3}),
        (POINTS, {"PCA_PREP": "t", "delta_PCA": 0}),
        (POINTS[:, 0], {"SHOW_EMBEDDING": 2}),
        (POINTS * [1, 1, 0], {"PCA_MEAS": "t", "PCA_dims": 3, "logepsilon": 0}),
    ],
)
def test_inputs_that_crash_the_original(run, points, keys):
    times = run(points, **keys)
    assert times.shape == (len(points),) * 2
    assert (times == times.T).all() and times.any() and not times.diagonal().any()


def test_rows_keep_their_numbers(run, caplog):
    clean, spoilt = run(), run(np.vstack([[np.nan, 0, 0], POINTS, POINTS[5]]))
    np.testing.assert_array_equal(spoilt[1:-1, 1:-1], clean)
    np.testing.assert_array_equal(spoilt[[0, -1], 1:-1], [0 * clean[0], clean[5]])
    assert "no result: 0." in caplog.text and "share its result: 121." in caplog.text


@pytest.mark.parametrize("layout", ["distances", "graph"])
def test_the_scan_and_the_embedding_need_no_one_at_the_keyboard(run, layout):
    np.savetxt("colours.csv", POINTS[:, 2])
    Path("labels.csv").write_text("north $\n_south\n" * 60)
    files = {"colorfile": "colours.csv", "labelfile": "labels.csv"}
    run(layout=layout, H_test="True", SHOW_EMBEDDING="3D", nColl=12, **files)
    assert Path("h_test.png").exists() and Path("my.dat.png").exists()
    embedding = np.loadtxt("my.dat.csv", delimiter=",")
    assert np.corrcoef(cdist(embedding, embedding).flat, cdist(POINTS, POINTS).flat)[0, 1] > 0.6


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"nProp": 2.5}, "my.dat: nProp: expected a valid integer"),
        ({"alpha": -2}, "too close to -2"),
        ({"datafile": "gone.csv"}, "no file gone.csv"),
        ({"SHOW_EMBEDDING": "2", "colorfile": "data.csv"}, "expected 120 colours"),
    ],
)
def test_bad_parameters(run, keys, message):
    with pytest.raises(QStudyError, match=message):
        run(**keys)


def test_too_many_points_are_refused_at_once():
    with pytest.raises(TooLargeError, match="the default method is sparse"):
        arrival_times(sphere(50_000).points, PublishedParameters())
