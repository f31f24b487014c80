"""Our variant, on clouds whose geodesics are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.config.manifold import Manifold
from qstudy.config.splits import Features, Split
from qstudy.data.feature_map import apply_map
from qstudy.errors import DataNotice, QStudyError, TooLargeError
from qstudy.manifold import QuantumManifold, estimator
from qstudy.manifold.peers import neighbour_graph
from qstudy.manifold.scoring import DIJKSTRA_NEIGHBOURS, run_method
from qstudy.manifold.shapes import Cloud, sphere, swiss_roll
from qstudy.manifold.shortest_paths import distances_from
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist
from sklearn.manifold import Isomap, trustworthiness
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator
from tasks import DIGITS, features_of

DRAW = np.random.default_rng(0)
TURNS, SQUARE, GAUSSIAN = (
    DRAW.uniform(0, 20, 600),
    DRAW.random((900, 2)),
    DRAW.normal(size=(1200, 4)),
)
HELIX = Cloud(
    np.column_stack([np.cos(TURNS), np.sin(TURNS), TURNS / 5]),
    true_distances=lambda rows: abs(TURNS[rows, None] - TURNS) * 1.04**0.5,
)
BALL = GAUSSIAN / np.linalg.norm(GAUSSIAN, axis=1, keepdims=True)
INTO_50 = np.linalg.qr(DRAW.normal(size=(50, 3)))[0].T


def mean_error(distances, cloud):
    truth = cloud.true_distances(np.arange(len(distances)))
    return np.abs(distances[truth > 0] / truth[truth > 0] - 1).mean()


@pytest.mark.parametrize("cloud", [sphere(1500, 21), swiss_roll(1500, 22), swiss_roll(1500, 23)])
def test_untuned_distances_are_within_half_a_percent(cloud):
    fit = QuantumManifold().fit(cloud.points)
    assert mean_error(fit.dist_matrix_, cloud) < 0.005
    assert (fit.dimension_, fit.is_smoothed_, fit.notes_) == (2, False, [])
    if cloud.true_embedding is not None:
        assert procrustes(cloud.true_embedding, fit.embedding_)[2] < 0.001


def test_patches_on_a_surface_with_edges(monkeypatch):
    cloud = swiss_roll(3100, 24)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert mean_error(QuantumManifold().fit(cloud.points).distances_from(range(99)), cloud) < 0.005


def noisy(cloud, deviation):
    return cloud._replace(
        points=cloud.points + np.random.default_rng(1).normal(0, deviation, cloud.points.shape)
    )


@pytest.mark.parametrize(
    ("cloud", "dimension", "bound"),
    [
        (HELIX, 1, 0.002),
        (noisy(HELIX, 0.03), 1, 0.05),
        (Cloud(SQUARE, true_distances=lambda rows: cdist(SQUARE[rows], SQUARE)), None, 0.006),
        (sphere(1000, noise=0.02), 2, 0.03),
        (sphere(800)._replace(points=sphere(800).points @ INTO_50), 2, 0.006),
        (noisy(sphere(800)._replace(points=sphere(800).points @ INTO_50), 0.02), 2, 0.04),
        (
            Cloud(BALL, true_distances=lambda rows: 2 * np.arcsin(cdist(BALL[rows], BALL) / 2)),
            3,
            0.07,  # a graph of 10 neighbours has twice that
        ),
    ],
    ids=["curve", "noisy curve", "edges", "noise", "50 columns", "noise in 50", "3 dimensions"],
)
def test_other_shapes(cloud, dimension, bound):
    fit = QuantumManifold().fit(cloud.points)
    assert fit.dimension_ == dimension
    assert mean_error(fit.distances_from(range(100)), cloud) < bound


def test_the_digits_embed_as_well_as_by_isomap():
    pixels = DIGITS["inputs"][:900]
    ours, theirs = (
        own.fit_transform(pixels)
        for own in (QuantumManifold(5), Isomap(n_neighbors=10, n_components=5))
    )
    assert trustworthiness(pixels, ours) > trustworthiness(pixels, theirs) - 0.01


@settings(max_examples=5)
@given(st.integers(-30, 30), st.integers(-1000, 1000))
def test_units_do_not_matter(power, shift):
    points, unit = sphere(300).points, 3.0**power
    plain, scaled = (QuantumManifold().fit(own) for own in (points, unit * (points + shift)))
    np.testing.assert_allclose(scaled.dist_matrix_ / unit, plain.dist_matrix_, rtol=1e-4)


def test_paths_follow_great_circles_and_unseen_points_find_their_place():
    points = sphere(1000).points
    path = points[QuantumManifold().fit(points).geodesic_path(0, 2)]
    normal = np.cross(path[0], path[-1])
    assert len(path) > 3 and np.abs(path @ normal).max() < 0.1 * np.linalg.norm(normal)
    roll = swiss_roll(2000)
    fit = QuantumManifold().fit(roll.points[:1500])
    assert procrustes(roll.true_embedding[1500:], fit.transform(roll.points[1500:]))[2] < 0.001
    np.testing.assert_array_equal(fit.transform(roll.points[:1500]), fit.embedding_)


def test_missing_and_repeated_rows_keep_their_numbers():
    points = sphere(300).points
    clean = QuantumManifold().fit(points)
    with pytest.warns(DataNotice):
        fit = QuantumManifold().fit(np.vstack([[np.nan, 0, 0], points, points[7]]))
    assert (fit.missing_rows_.tolist(), fit.duplicate_rows_.tolist()) == ([0], [301])
    np.testing.assert_array_equal(fit.dist_matrix_[1:-1, 1:-1], clean.dist_matrix_)
    np.testing.assert_array_equal(fit.embedding_[[0, 301]], [[np.nan] * 2, clean.embedding_[7]])
    assert (fit.graph_[1:-1, 1:-1] != clean.graph_).nnz == fit.dist_matrix_[8, 301] == 0
    assert np.isnan([fit.dist_matrix_[0], fit.dist_matrix_[:, 0]]).all()
    assert fit.geodesic_path(301, 5).tolist() == [301, *(clean.geodesic_path(7, 4)[1:] + 1)]
    with pytest.raises(QStudyError, match="row 0 has a missing value"):
        fit.geodesic_path(5, 0)


def test_pieces_are_joined_across_their_gaps():
    line = np.linspace(0, 1, 60)
    with pytest.warns(DataNotice, match="in 3 pieces"):
        fit = QuantumManifold(1).fit(np.r_[line, line + 5, line + 20][:, None])
    assert fit.pieces_.tolist() == [0] * 60 + [1] * 60 + [2] * 60
    assert fit.dist_matrix_[0, -1] == pytest.approx(21, abs=0.01)


def test_a_dense_matrix_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(estimator, "MAX_DENSE_POINTS", 50)
    fit = QuantumManifold().fit(SQUARE[:60])
    with pytest.raises(TooLargeError, match="use the sparse graph_, or distances_from"):
        _ = fit.dist_matrix_


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["quantum", "published"])
def test_it_is_a_scikit_learn_transformer(method):
    assert {result["status"] for result in check_estimator(QuantumManifold(method=method))} <= {
        "passed",
        "skipped",
    }


def test_it_stands_in_for_pca_and_sees_no_test_row():
    arguments = 8, Split(limits={"train": 400}), Features(reducer="manifold"), 1
    data, inputs = features_of(DIGITS, *arguments), DIGITS["inputs"].copy()
    classifier = KNeighborsClassifier().fit(data["train_features"], data["train_labels"])
    assert classifier.score(data["test_features"], data["test_labels"]) > 0.9
    again = apply_map(data, inputs[data["test_rows"]])["features"]
    np.testing.assert_allclose(again, data["test_features"])
    inputs[data["test_rows"]] = 0
    blind = features_of(DIGITS | {"inputs": inputs}, *arguments)
    np.testing.assert_array_equal(blind["train_features"], data["train_features"])


def scores_of(method, cloud):
    return run_method(method, cloud, Manifold(kind="manifold", dataset=["any"]), 1)[0]["metrics"]


@pytest.mark.parametrize("cloud", [sphere(300), swiss_roll(500)], ids=["sphere", "roll"])
def test_the_dijkstra_control_takes_the_best_number_of_neighbours(cloud):
    errors = {k: scores_of(f"dijkstra_{k}", cloud)["distance_error"] for k in DIJKSTRA_NEIGHBOURS}
    control = scores_of("dijkstra", cloud)
    assert control["distance_error"] == errors[control["neighbours"]] == min(errors.values())


def test_without_true_distances_the_dijkstra_control_goes_by_trustworthiness():
    points = swiss_roll(300).points
    embeddings = (Isomap(n_neighbors=k).fit_transform(points) for k in DIJKSTRA_NEIGHBOURS)
    best = max(trustworthiness(points, own, n_neighbors=10) for own in embeddings)
    assert scores_of("dijkstra", Cloud(points))["trustworthiness"] == pytest.approx(best)


@settings(max_examples=10)
@given(st.integers(1, 5), st.integers(3, 20), st.integers(80, 700), st.integers(0, 99))
def test_paths_from_many_sources_are_dijkstras_bit_for_bit(columns, neighbours, count, seed):
    generator = np.random.default_rng(seed)
    graph = neighbour_graph(generator.normal(size=(600, columns)), neighbours)
    sources = generator.integers(600, size=count)
    np.testing.assert_array_equal(distances_from(graph, sources), dijkstra(graph, indices=sources))
