"""Two learners that are equal by symmetry are seldom called different, however many seeds run.

Each is a nearest-centroid classifier on four columns of its own. Every simulated data set is one
`dataset` of a single study, so that the study's own code makes all the tests at once.
"""

import numpy as np
import pandas as pd
import pytest
from qstudy.report.comparisons import Series
from qstudy.report.results import Pair, Results
from qstudy.studies.supervised.report.gathering import SplitDesign

DATASETS, ROWS, FOLDS = 400, 200, 5
GROUP, BLOCK = 10, 6  # rows in each; a block is the cube root of the series


def draw_data(design, gap, draw):
    """Labels (data sets, rows) and columns (data sets, rows, learners, 4)."""
    labels, noise = (
        draw.integers(2, size=(DATASETS, ROWS)),
        draw.normal(size=(DATASETS, ROWS, 2, 4)),
    )
    signal = np.full(noise.shape, 0.4) + np.array([gap, 0])[:, None]
    if design == "groups":  # a learner suits some groups better than others
        signal += draw.normal(0, 0.4, (DATASETS, ROWS // GROUP, 2, 1)).repeat(GROUP, axis=1)
    if design.startswith("time"):  # labels and noise both linger
        labels = np.cumsum(draw.random(labels.shape) < 0.3, axis=1) % 2
        for row in range(1, ROWS):
            noise[:, row] = 0.6 * noise[:, row - 1] + 0.8 * noise[:, row]
    return labels, noise + signal * (2 * labels - 1)[..., None, None]


def splits(design, draw):
    """One seed's training and test rows, for each fold."""
    order = np.arange(ROWS)
    if design in ("splits", "folds"):
        order = draw.permutation(ROWS)
    if design == "groups":
        order = draw.permutation(order.reshape(-1, GROUP)).ravel()
    if design == "folds":
        return [(np.setdiff1d(order, own), own) for own in order.reshape(FOLDS, -1)]
    if design == "time folds":
        return [(order[:start], order[start : start + 40]) for start in (80, 120, 160)]
    cut = 160 if design in ("splits", "groups") else 120
    return [(order[:cut], order[cut:])]


def simulate(design, seeds, gap):
    draw, runs, predictions = np.random.default_rng(1), [], []
    labels, columns = draw_data(design, gap, draw)
    is_fixed = design.startswith(("fixed", "time"))
    for seed in range(seeds):
        for fold, (train, test) in enumerate(splits(design, draw)):
            train = draw.permutation(train)[: int(0.8 * len(train))]  # the rest would validate
            sides = np.eye(2)[labels[:, train]]
            centres = np.einsum("drc,drmk->dcmk", sides, columns[:, train])
            centres /= sides.sum(1).clip(1)[..., None, None]
            guesses = ((columns[:, test, None] - centres[:, None]) ** 2).sum(-1).argmin(2)
            for place, model in enumerate("ab"):
                run = {"model": model, "seed": seed, "fold": fold}
                right = guesses[..., place] == labels[:, test]
                runs.append(
                    pd.DataFrame(run | {"dataset": range(DATASETS), "value": right.mean(1)})
                )
                if is_fixed or seeds <= 5:  # otherwise the spread over seeds is all that counts
                    rows = np.tile(test, DATASETS)
                    own = {"dataset": np.arange(DATASETS).repeat(len(test)), "row": rows}
                    own["unit"] = rows // {"groups": GROUP, "time": BLOCK}.get(design.split()[0], 1)
                    own |= {
                        "label": labels[:, test].ravel(),
                        "prediction": guesses[..., place].ravel(),
                    }
                    predictions.append(pd.DataFrame(run | own))
    split = {"test_rows": "fixed" if is_fixed else "resampled", "pool": ROWS, "test": len(test)}
    split["unit"] = {"groups": "groups", "time": "blocks"}.get(design.split()[0], "rows")
    results = Results("unused")
    results.settings = {"study": {"kind": "classify"}}
    results.details = pd.DataFrame(split | {"dataset": range(DATASETS)})
    results.runs = pd.concat(runs, ignore_index=True).assign(metric="test_accuracy")
    if predictions:
        results.predictions = pd.concat(predictions, ignore_index=True)
    return Series(SplitDesign(results)).comparisons([Pair("a", "b")])


CASES = [(design, seeds) for design in ("splits", "fixed", "groups") for seeds in (3, 10, 30)]
CASES += [("folds", 1), ("folds", 6), ("time", 3), ("time folds", 3)]


@pytest.mark.parametrize(("design", "seeds"), CASES)
def test_equal_learners_are_seldom_called_different(design, seeds):
    tests = simulate(design, seeds, gap=0)
    assert tests["p"].notna().mean() > 0.95
    assert (tests["p"] < 0.05).mean() <= 0.08
    if seeds == 30:  # where the plain paired test fails
        assert (tests["paired_p"] < 0.05).mean() > 0.3


@pytest.mark.parametrize("design", ["splits", "fixed", "groups", "time"])
def test_a_true_gap_is_still_found(design):
    tests = simulate(design, 5, gap=0.8)
    assert ((tests["p"] < 0.05) & (tests["difference"] > 0)).mean() > 0.5
