"""Splits and features."""

from io import BytesIO

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.config.bundled import Digits
from qstudy.config.splits import PARTS, Features, Split
from qstudy.config.yaml_file import parse_yaml
from qstudy.core.files import atomic
from qstudy.core.hdf5 import load_arrays, read_rows, save_arrays
from qstudy.data.features import Vectors, with_all_columns, with_features
from qstudy.data.splitting import split_dataset, splitter_for
from qstudy.errors import QStudyError, TooLargeError
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from tasks import DIGITS, features_of

SEEDS = st.integers(0, 2**32 - 1)


def parts_of(dataset, seed=1, **split):
    (arrays,) = split_dataset(dataset, Split(**split), seed)
    return [arrays[f"{part}_rows"] for part in PARTS]


def sample(labels, limit, is_even, seed):
    splitter = splitter_for({"labels": labels}, labels)
    return splitter.sample(np.arange(len(labels)), limit, is_even, np.random.default_rng(seed))


def test_the_configuration_knows_the_digits():
    assert DIGITS["inputs"].shape == Digits.extent
    assert tuple(DIGITS["classes"]) == Digits.class_names


@settings(max_examples=20)
@given(st.floats(0.05, 0.45), st.floats(0.05, 0.45), SEEDS)
def test_a_split_is_a_stratified_partition(validation, test, seed):
    labels, parts = DIGITS["labels"], parts_of(DIGITS, seed, validation=validation, test=test)
    assert sorted(np.concatenate(parts)) == [*range(len(labels))]
    assert [*map(len, parts)] == [*Split(validation=validation, test=test).sizes(1797).values()]
    for rows in parts:
        expected = np.bincount(labels) * len(rows) / len(labels)
        assert np.abs(np.bincount(labels[rows]) - expected).max() < 2


@pytest.mark.parametrize(
    ("held_out", "sizes", "official"),
    [
        ("test", [850, 150, 797], [0, 0, 1]),
        ("validation", [800, 797, 200], [0, 1, 0]),
        ("both", [1000, 399, 398], [0, 1, 1]),
    ],
)
def test_official_held_out_rows_are_never_trained_on(held_out, sizes, official):
    parts = parts_of(DIGITS | {"held_out": np.arange(1797) >= 1000}, held_out=held_out)
    assert [*map(len, parts)] == sizes
    assert [np.mean(rows >= 1000) for rows in parts] == official
    assert len(set(np.concatenate(parts))) == 1797


@settings(max_examples=20)
@given(st.integers(3, 50), SEEDS)
def test_no_subject_is_in_two_parts(subjects, seed):
    groups = np.arange(1797) % subjects
    seen = [set(groups[rows]) for rows in parts_of(DIGITS | {"groups": groups}, seed)]
    assert all(seen) and sum(map(len, seen)) == subjects


def test_no_text_is_in_two_parts_and_the_test_rows_stay():
    twins = np.random.default_rng(0).integers(0, 1500, 1797)
    parts = parts_of(DIGITS | {"twins": twins})
    seen = [set(twins[rows]) for rows in parts]
    assert sum(map(len, seen)) == len(set(twins))
    np.testing.assert_array_equal(parts[2], parts_of(DIGITS)[2])


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60), st.integers(1, 70), SEEDS)
def test_a_limit_is_as_even_as_the_classes_allow(labels, limit, seed):
    labels = np.array(labels)
    rows = sample(labels, limit, True, seed)
    taken, available = (np.bincount(values, minlength=5) for values in (labels[rows], labels))
    assert len(set(rows)) == min(limit, len(labels))
    assert ((taken >= taken.max() - 1) | (taken == available)).all()


@given(st.lists(st.integers(1, 300), min_size=2, max_size=4), st.floats(0.1, 1), SEEDS)
def test_by_default_a_limit_keeps_the_shares_and_every_class(sizes, share, seed):
    labels = np.repeat(range(len(sizes)), sizes)
    limit = max(len(sizes), round(share * len(labels)))
    rows = sample(labels, limit, False, seed)
    taken = np.bincount(labels[rows], minlength=len(sizes))
    assert taken.sum() == limit and taken.all()
    assert np.abs(taken - np.array(sizes) * limit / len(labels)).max() < len(sizes)
    assert set(sample(labels, limit - 1, False, seed)) < set(rows)


def test_ten_percent_of_positives_stay_ten_percent():
    dataset = {"labels": np.repeat([0, 1], [900, 100]), "classes": np.array([*"ab"])}
    for is_even, positives in [(False, 10), (True, 50)]:
        limits = {"train": 100, "test": 40, "even_classes": is_even}
        (arrays,) = split_dataset(dataset, Split(limits=limits), 1)
        assert (arrays["train_labels"].sum(), arrays["test_labels"].mean()) == (
            positives,
            positives / 100,
        )


def test_rows_that_are_left_out_stay_out_when_classes_are_named():
    labels = np.repeat([0, 1, 2, -1], [20, 20, 20, 22])
    dataset = {"labels": labels, "classes": np.array(["ant", "bee", "cat"])}
    rows = np.concatenate(parts_of(dataset, classes=["ant", "cat"]))
    assert np.bincount(labels[rows]).tolist() == [20, 0, 20]


@pytest.mark.parametrize(
    ("names", "wanted", "expected"),
    [
        (["maybe", "no", "yes"], "[yes, no]", ["yes", "no"]),
        (["AA", "Ab", "aa"], "[AA, ab]", ["AA", "Ab"]),
        (["1", "2", "3"], "[1, 2]", ["1", "2"]),
        (["1", "2", "3"], "[0, 1]", "unknown class 0"),
        (["AA", "aa", "b"], "[Aa, b]", "unknown class 'Aa'"),
        (["caf\u00e9", "tea", "b"], "[cafe\u0301, tea]", ["caf\u00e9", "tea"]),
    ],
)
def test_the_classes_are_those_named(names, wanted, expected):
    dataset = {"labels": np.arange(60) % 3, "classes": np.array(names)}
    split = Split(**parse_yaml(f"classes: {wanted}", "config.yaml"))
    if isinstance(expected, str):
        with pytest.raises(QStudyError, match=expected):
            split_dataset(dataset, split, 1)
    else:
        assert split_dataset(dataset, split, 1)[0]["classes"].tolist() == expected


@pytest.mark.parametrize("standardise", [True, False])
def test_a_large_mean_does_not_drown_pca_in_round_off(standardise):
    inputs = np.random.default_rng(0).normal(size=(80_000, 20))
    plain = {"inputs": inputs, "labels": np.arange(80_000) % 2, "classes": np.array([*"ab"])}
    shifted = plain | {"inputs": inputs + 1e8 * np.eye(20)[3]}
    ours, expected = (
        features_of(d, 4, Split(), Features(standardise=standardise)) for d in (shifted, plain)
    )
    for name in ("explained_variance_ratio", "test_features"):
        np.testing.assert_allclose(ours[name], expected[name], atol=1e-5)


def test_with_nothing_to_reduce_each_column_is_an_angle():
    bits = np.random.default_rng(0).integers(2, size=(200, 4)).astype(float)
    dataset = {"inputs": bits, "labels": bits.sum(1).astype(int) % 2, "classes": np.array([*"ab"])}
    found = features_of(dataset, 4, Split(), Features(standardise=True))
    np.testing.assert_allclose(found["test_features"], np.pi * (bits[found["test_rows"]] - 0.5))
    raw = features_of(
        dataset, 2, Split(), Features(reducer="none", scaling="none", standardise=False)
    )
    np.testing.assert_array_equal(raw["test_features"], bits[raw["test_rows"]])


def test_classes_are_kept_by_name_or_number_and_renumbered():
    named = DIGITS | {"classes": np.array([*"ABCDEFGHIJ"])}
    (arrays,) = split_dataset(named, Split(classes=["g", 0, "3"], limits={"train": 30}), 1)
    assert arrays["classes"].tolist() == ["G", "A", "D"]
    assert np.bincount(arrays["train_labels"]).tolist() == [10, 10, 10]
    original = DIGITS["labels"][arrays["test_rows"]]
    np.testing.assert_array_equal(np.array([6, 0, 3])[arrays["test_labels"]], original)
    with pytest.raises(QStudyError, match=r"split\.classes: unknown class 'Z'"):
        split_dataset(named, Split(classes=["A", "Z"]), 1)


def test_a_class_with_one_row_is_split_too():
    dataset = {"labels": np.array([0] * 20 + [1] * 19 + [2]), "classes": np.array([*"abc"])}
    assert [*map(len, parts_of(dataset))] == [26, 6, 8]


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("scaling", ["minmax", "sigmoid", "none"])
def test_features_match_a_pipeline_fitted_on_train(standardise, whiten, scaling):
    chosen = Features(standardise=standardise, whiten=whiten, scaling=scaling)
    ours = features_of(DIGITS, 6, Split(), chosen, 1)
    pca = make_pipeline(StandardScaler(with_std=standardise), PCA(6, whiten=whiten))
    train = pca.fit_transform(DIGITS["inputs"][ours["train_rows"]])
    test = pca.transform(DIGITS["inputs"][ours["test_rows"]])
    expected = {
        "minmax": MinMaxScaler((-np.pi / 2, np.pi / 2), clip=True).fit(train).transform(test),
        "sigmoid": np.pi * expit(test),
        "none": test,
    }
    np.testing.assert_allclose(ours["test_components"], test, atol=1e-9)
    np.testing.assert_allclose(ours["test_features"], expected[scaling], atol=1e-9)


@pytest.mark.parametrize(("fit_on", "is_changed"), [("limited", False), ("all", True)])
def test_rows_past_a_limit_are_fitted_on_only_if_asked(fit_on, is_changed):
    arguments = 4, Split(limits={"train": 100}), Features(fit_on=fit_on), 1
    clean, inputs = features_of(DIGITS, *arguments), DIGITS["inputs"].copy()
    inputs[np.setdiff1d(parts_of(DIGITS)[0], clean["train_rows"])] *= 2
    other = features_of(DIGITS | {"inputs": inputs}, *arguments)
    assert (other["projection"] != clean["projection"]).any() == is_changed


def test_more_features_than_the_data_span():
    with pytest.raises(QStudyError, match="takes 64 features, but the training rows span"):
        features_of(DIGITS, 64, Split(), Features(reducer="pca"), 1)


def test_pca_on_too_many_pixels_is_refused_before_they_are_read():
    huge = DIGITS | {"inputs": np.broadcast_to(np.uint8(0), (1797, 1000, 1000, 3))}
    with pytest.raises(TooLargeError, match=r"would take 26\.1 GiB"):
        features_of(huge, 4, Split(), Features(), 1)


@pytest.mark.parametrize("shape", [(2,), (10_000,), (200, 200)])  # one block, several, and ten
@given(st.lists(st.integers(0, 9), max_size=12))
def test_rows_are_read_in_the_order_asked(shape, rows):
    table, rows = np.arange(10 * np.prod(shape)).reshape(10, *shape), np.array(rows, int)
    with h5py.File(BytesIO(), "w") as file:
        stored = file.create_dataset("table", data=table)
        assert np.array_equal(read_rows(stored, rows), table[rows])


@pytest.mark.parametrize("shape", [(30, 200), (60, 40), (200, 20)])
@pytest.mark.parametrize("first_scale", [1, 1e3, 1e8])
def test_pca_of_a_large_table_equals_scikit_learns(monkeypatch, shape, first_scale):
    monkeypatch.setattr("qstudy.data.features.LARGE_TABLE", 0)
    table, rows = np.random.default_rng(0).normal(5, size=shape), np.arange(shape[0])
    table[:, 0] *= first_scale if shape[0] <= 2 * shape[1] else min(first_scale, 1e3)
    split = {"train_rows": rows, "unlimited_train_rows": rows}
    ours = with_features(Vectors(table), split, 4, Features(standardise=False, whiten=False))
    pca = PCA(4, svd_solver="full").fit(table)
    np.testing.assert_allclose(ours["train_components"], pca.transform(table), 1e-6, 1e-6)
    np.testing.assert_allclose(
        ours["explained_variance_ratio"], pca.explained_variance_ratio_, 1e-6
    )


@given(st.integers(2, 9), st.integers(0, 99))
def test_gaps_take_their_columns_median(rows, seed):
    random = np.random.default_rng(seed)
    table = np.where(random.random((rows, 6)) < 0.4, np.nan, random.normal(size=(rows, 6)))
    table[:, 0], split = np.nan, {"train_rows": np.arange(rows)}
    found = with_all_columns(Vectors(table, has_gaps=True), split, True, float)
    np.testing.assert_array_equal(found["fill"], pd.DataFrame(table).median().fillna(0))


def test_arrays_survive_their_file(tmp_path):
    arrays = {"classes": np.array(["é", "<b>"]), "inputs": np.eye(2), "name": np.array("x")}
    save_arrays(tmp_path / "a.h5", arrays)
    np.testing.assert_equal(load_arrays(tmp_path / "a.h5"), arrays)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
