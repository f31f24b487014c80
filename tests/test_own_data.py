"""A researcher's tables, arrays and images, from the file to the features."""

import sqlite3

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from own_files import converted, notes, of_frame
from PIL import Image
from qstudy.config.splits import PARTS, Features, Split
from qstudy.data.features import Vectors, check_width, extract_features
from qstudy.data.splitting import split_dataset
from qstudy.errors import QStudyError
from scipy.io import savemat
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

X, Y = load_wine(return_X_y=True)
NAMES = np.array(["007", "<b>", "=1+1"])
WINE = pd.DataFrame(X[:, :4], columns=[*"abcd"]).assign(kind=NAMES[Y])


def features_of(data, count, settings):
    return extract_features(Vectors.of(data), split_dataset(data, Split(), 1), count, settings)


def typed(path):
    text = WINE.rename(columns={"kind": " Kind "}).to_csv(sep=";", decimal=",", index=False)
    path.write_text("Wines, 1991\n\n" + text.replace("\n", "\n;;;;\n"), "utf-8-sig", newline="\r\n")


def in_a_sheet(path):
    with pd.ExcelWriter(path) as book:
        WINE.to_excel(book, index=False, startrow=2)
        for (cell,) in book.sheets["Sheet1"]["E1:E999"]:
            cell.data_type = "s" if cell.value else cell.data_type  # not formulas


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", WINE.to_csv),
        ("a.csv", typed),
        ("a.tsv", lambda path: WINE.to_csv(path, sep="\t", index=False)),
        ("a.xlsx", in_a_sheet),
        ("a.parquet", WINE.to_parquet),
        ("a.json", lambda path: WINE.to_json(path, orient="records")),
        ("a.jsonl", lambda path: WINE.to_json(path, orient="records", lines=True)),
        ("a.db", lambda path: WINE.to_sql("wine", sqlite3.connect(path))),
    ],
)
def test_every_form_gives_the_same_data_set(tmp_path, name, save):
    save(tmp_path / name)
    data = converted(tmp_path / name)
    np.testing.assert_array_equal(data["inputs"], X[:, :4])
    assert (data["labels"].tolist(), data["classes"].tolist()) == (Y.tolist(), NAMES.tolist())


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["007", "07", "7"], ["007", "07", "7"]),
        ([10.0, 2.0, -1.0], ["-1", "2", "10"]),
        ([True, False, True], ["False", "True"]),
        (["None", "mild ", "Mild"], ["mild", "None"]),
    ],
)
def test_labels_keep_their_form(tmp_path, labels, classes):
    data = of_frame(tmp_path, WINE.assign(kind=np.array(labels)[Y]))
    assert data["classes"].tolist() == classes


def test_gaps_are_filled_from_the_training_rows_alone(tmp_path):
    gappy = WINE.copy()
    gappy.loc[::7, "b"] = np.nan
    data = of_frame(tmp_path, gappy)
    found = features_of(data, 3, Features(standardise=True, max_angle=1))
    steps = SimpleImputer(strategy="median"), StandardScaler(), PCA(3)
    pipeline = make_pipeline(*steps, MinMaxScaler((-1, 1), clip=True))
    pipeline.fit(gappy.iloc[found["train_rows"], :4])
    expected = pipeline.transform(gappy.iloc[found["test_rows"], :4])
    np.testing.assert_allclose(found["test_features"], expected, atol=1e-9)
    assert "Missing numbers, in 26 rows" in " ".join(data["notes"])


def test_what_would_leak_or_break_is_left_out_and_named(tmp_path):
    frame = WINE.assign(Id=Y * 1000 + np.arange(178) * 2, n=range(178), same=1, target=Y / 1)
    frame["soil"] = np.resize(["clay", "Sand", "sand", None, "sand"], 178)
    frame.loc[0, "kind"], frame.loc[1, "kind"] = "rare", None
    frame.loc[:1, "target"] = 7, np.nan
    data = of_frame(tmp_path, frame)
    np.testing.assert_array_equal(data["inputs"][2:7, 4:], [[0, 1], [0, 0], [0, 1], [1, 0], [0, 1]])
    for part in ("constant: 'same'", "identifiers: 'Id', 'n'", "name: 'target'", "class 'rare'"):
        assert part in notes(data)
    parts = split_dataset(data, Split(), 1)[0]
    assert sorted(np.concatenate([parts[f"{part}_rows"] for part in PARTS])) == [*range(2, 178)]


@settings(max_examples=15)
@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from(["test", "Val "]))
def test_no_group_and_no_repeated_row_straddles(tmp_path_factory, seed, grouped, marked, part):
    generator = np.random.default_rng(seed)
    frame = WINE.iloc[generator.integers(178, size=300)].reset_index(drop=True)
    frame["who"] = generator.integers(30, size=300)
    frame["use"] = np.where(frame["who"] < 6, part, "train")
    keys = {"columns": [*"abcd"]}
    keys |= ({"group": "WHO"} if grouped else {}) | ({"split": "use"} if marked else {})
    split = split_dataset(of_frame(tmp_path_factory.mktemp("own"), frame, **keys), Split(), seed)[0]
    parts = pd.concat(frame.iloc[split[f"{p}_rows"]].assign(part=p) for p in PARTS)
    assert parts.groupby([*"abcd"])["part"].nunique().max() == 1
    assert not grouped or parts.groupby("who")["part"].nunique().max() == 1
    own = "test" if part == "test" else "validation"
    assert not marked or ((parts["part"] == own) == (parts["who"] < 6)).all()
    assert grouped or marked or len(parts) == 300


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({}, {"label": "knd"}, "wine.csv: no column named 'knd'; did you mean 'kind'"),
        ({}, {"label": "a"}, "the labels have 126 values in 178 rows"),
        ({}, {"columns": ["a", "kind"]}, "is among the `columns`"),
        ({"kind": "one"}, {}, "expected at least two classes, got 'one'"),
        ({"kind": np.nan}, {}, "`label`: expected at least two classes, got only empty labels"),
        ({"kind": np.array(["Aa", "AA", "b"])[Y]}, {}, "the same\\? Set ignore_case"),
        ({"b": [*X[1:, 1], "oops"]}, {}, "column 'b' has 'oops' in row 177"),
        ({"b": [f"{v:.0f},5" for v in X[:, 1]]}, {}, "2,5 in column 'b' a decimal comma"),
        ({"b": [np.inf, *X[1:, 1]]}, {}, "'inf' in row 0, not a finite number"),
        ({"note": [f"wine {n}" for n in range(178)]}, {}, "List it under `ignore`"),
        ({"use": "holdout"}, {"split": "use"}, "the split has 'holdout' in row 0"),
        ({"who": Y % 2}, {"group": "who"}, "at least 3 groups, got 2"),
        (
            {"who": Y, "use": ["test", *["train"] * 177]},
            {"group": "who", "split": "use"},
            "in more than one part: '0'",
        ),
    ],
)
def test_bad_tables_get_the_cause(tmp_path, columns, keys, message):
    with pytest.raises(QStudyError, match=message):
        of_frame(tmp_path, WINE.assign(**columns), **keys)
    assert not (tmp_path / "out.h5").exists()


def test_what_cannot_be_trained_is_said_first(tmp_path):
    with pytest.raises(QStudyError, match="takes 8 features, but the training rows span 4"):
        features_of(of_frame(tmp_path, WINE), 8, Features(reducer="pca"))
    with pytest.raises(QStudyError, match="takes 8 features, but the data have 4 columns"):
        check_width(features_of(of_frame(tmp_path, WINE), 8, Features()), 8)
    data = of_frame(tmp_path, WINE.assign(use=np.where(Y == 1, "test", "train")), split="use")
    with pytest.raises(QStudyError, match="the class '<b>' has no training row"):
        split_dataset(data, Split(), 1)


def test_texts(tmp_path):
    frame = WINE.assign(review=[' fine;\n"dry" ', "", *map(str, range(176))])
    data = of_frame(tmp_path, frame, text="Review")
    assert data["inputs"][:3].tolist() == ['fine;\n"dry"', "", "0"]
    assert data["labels"][:3].tolist() == [0, -1, 0]


def test_arrays_in_each_form(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=np.eye(3)[Y])
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y[:, None])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["wine/values"], file["y"] = X, Y.astype("S")
    savemat(tmp_path / "a.mat", {"X": X, "y": Y.astype(str).astype(object)})
    savemat(tmp_path / "b.mat", {"wine": {"x": X.T, "y": Y}})
    with h5py.File(tmp_path / "c.mat", "w", userblock_size=512) as file:  # as version 7.3
        file["x"], file["y"] = X.T, Y[None]
    np.savez(tmp_path / "whole.npz", x=np.column_stack([X, Y]), y=Y)
    for name, keys in [
        ("a.npz", {}),
        ("whole.npz", {}),
        ("a.mat", {}),
        ("b.mat", {"inputs": "wine/x", "label": "wine/y"}),
        ("c.mat", {}),
        ("x.npy", {"label": str(tmp_path / "y.npy")}),
        ("a.h5", {"inputs": "wine/values"}),
    ]:
        data = converted(tmp_path / name, "arrays", **keys)
        np.testing.assert_equal([data["inputs"], data["labels"]], [X, Y])


@pytest.mark.parametrize(
    "names",
    ["x_train y_train x_test y_test", "x y x_test y_test", "train_X train_y Xtest ytest"],
)
def test_the_test_arrays_are_the_test_part(tmp_path, names):
    arrays = zip(names.split(), (X[::2], Y[::2], X[1::2], Y[1::2]), strict=True)
    np.savez(tmp_path / "a.npz", **dict(arrays))
    split = split_dataset(converted(tmp_path / "a.npz", "arrays"), Split(), 1)[0]
    assert split["test_rows"].tolist() == [*range(89, 178)]


@pytest.mark.parametrize(
    ("arrays", "images", "message"),
    [
        ({"x": X, "labels": Y}, False, "no array named 'y'; choose from x, labels"),
        ({"x": X, "y": Y[1:]}, False, r"for each of 178 rows, got shape \(177,\)"),
        ({"x": X, "y": Y.astype(object)}, False, "allow_pickle"),
        ({"x": np.ones((178, 3, 8, 8)), "y": Y}, True, "height x width x channels"),
    ],
)
def test_bad_arrays_get_the_cause(tmp_path, arrays, images, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(QStudyError, match=message):
        converted(tmp_path / "a.npz", "arrays", images=images)


def test_a_folder_of_images(tmp_path):
    folder = tmp_path / "photos"
    for shade in range(18):
        path = folder / ("Test" if shade < 6 else "train") / "ab"[shade % 2] / f"p{shade}_x.PNG"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB" if shade % 3 else "L", (20, 30), f"#{shade * 0x10101:06x}").save(path)
    (folder / "train/a/.hidden.png").touch()
    (folder / "notes.txt").touch()
    data = converted(folder, "images", size=4, group=r"p(\d+)_")
    shades = data["inputs"][:, 0, 0, 0]
    assert data["inputs"].shape == (18, 4, 4, 3) and sorted(shades) == [*range(18)]
    np.testing.assert_equal([data["labels"], data["parts"]], [shades % 2, 2 * (shades < 6)])
    assert "not images: 'notes.txt'" in data["notes"][0]
    (folder / "train/b/cut.jpg").write_text("not a picture")
    with pytest.raises(QStudyError, match=r"cannot read the image .*cut\.jpg"):
        converted(folder, "images")
