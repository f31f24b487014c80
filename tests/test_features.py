"""Splits and features."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.config.bundled import Digits
from qstudy.config.splits import PARTS, Features, Split
from qstudy.core.files import atomic
from qstudy.core.hdf5 import load_arrays, read_rows, save_arrays
from qstudy.data.features import extract_features
from qstudy.data.formats.bundled import bundled_arrays
from qstudy.data.splitting import even_sample, split_dataset
from qstudy.errors import QStudyError, TooLargeError
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

DIGITS = bundled_arrays(Digits(kind="digits"))
SEEDS = st.integers(0, 2**32 - 1)


def parts_of(dataset, seed=1, **split):
    arrays = split_dataset(dataset, Split(**split), seed)
    return [arrays[f"{part}_rows"] for part in PARTS]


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
    rows = even_sample(np.arange(len(labels)), labels, limit, np.random.default_rng(seed))
    taken, available = (np.bincount(values, minlength=5) for values in (labels[rows], labels))
    assert len(set(rows)) == min(limit, len(labels))
    assert ((taken >= taken.max() - 1) | (taken == available)).all()


def test_classes_are_kept_by_name_or_number_and_renumbered():
    named = DIGITS | {"classes": np.array([*"ABCDEFGHIJ"])}
    arrays = split_dataset(named, Split(classes=["g", 0, "3"], limits={"train": 30}), 1)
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
    ours = extract_features(DIGITS, 6, Split(), chosen, 1)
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
    clean, inputs = extract_features(DIGITS, *arguments), DIGITS["inputs"].copy()
    inputs[np.setdiff1d(parts_of(DIGITS)[0], clean["train_rows"])] *= 2
    other = extract_features(DIGITS | {"inputs": inputs}, *arguments)
    assert (other["projection"] != clean["projection"]).any() == is_changed


def test_more_features_than_the_data_span():
    with pytest.raises(QStudyError, match="takes 64 features, but the training rows span"):
        extract_features(DIGITS, 64, Split(), Features(), 1)


def test_pca_on_too_many_pixels_is_refused_before_they_are_read():
    huge = DIGITS | {"inputs": np.broadcast_to(np.uint8(0), (1797, 1000, 1000, 3))}
    with pytest.raises(TooLargeError, match=r"would take 26\.1 GiB"):
        extract_features(huge, 4, Split(), Features(), 1)


@given(st.lists(st.integers(0, 9), max_size=12))
def test_rows_are_read_in_the_order_asked(rows):
    table, rows = np.arange(20).reshape(10, 2), np.array(rows, int)
    np.testing.assert_array_equal(read_rows(table, rows), table[rows])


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
