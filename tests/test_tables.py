"""One table, saved in many ways."""

import sqlite3
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qstudy.config.clouds import Points
from qstudy.data.clouds import as_numbers, load_cloud
from qstudy.data.tables import read_table
from qstudy.errors import QStudyError
from qstudy.report import results

TABLE = pd.DataFrame(
    {"x": [0.1, -2.5, 3e-7], "y": [1.0, np.nan, 1 / 3], "kind": ["é", "b;c", "d,e"]}
)
NUMBERS = TABLE[["x", "y"]]


def in_a_sheet(path):
    with pd.ExcelWriter(path) as book:
        TABLE.to_excel(book, index=False, startrow=3, startcol=1)
        book.sheets["Sheet1"]["A1"] = "My measurements"


def in_a_database(path):
    TABLE.to_sql('odd "name"', sqlite3.connect(path), index=False)


def typed(path):
    text = TABLE.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n\r\n")
    path.write_text(
        "Results, 2026\r\n;;\r\n" + text.replace("x;y", " x ;y "), "utf-8-sig", newline=""
    )


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", lambda path: TABLE.to_csv(path, index=False)),
        ("a.CSV", TABLE.to_csv),
        ("a.tsv", lambda path: TABLE.to_csv(path, sep="\t", na_rep="NA", index=False)),
        ("a.csv", typed),
        (
            "a.csv",
            lambda path: path.write_text("Run 3, 2026\n" + TABLE.to_csv(index=False), "utf-8"),
        ),
        ("a.xlsx", in_a_sheet),
        ("a.json", lambda path: TABLE.to_json(path, double_precision=15)),
        ("a.json", lambda path: TABLE.to_json(path, orient="records", double_precision=15)),
        ("a.parquet", TABLE.to_parquet),
        ("a b?.sqlite", in_a_database),
    ],
)
def test_every_form_gives_the_same_table(tmp_path, name, save):
    save(tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.names == [*TABLE] and table.values("kind").tolist() == TABLE["kind"].tolist()
    np.testing.assert_allclose(as_numbers(table, name, ["x", "y"]), NUMBERS, rtol=1e-14)


def as_hdf5(**entries):
    def save(path):
        with h5py.File(path, "w") as file:
            file.update(entries)
            if "df" in file:
                file["df"].attrs["nblocks"] = 2

    return save


PANDAS_FIXED = {
    "df/axis0": [b"x", b"y"],
    **{f"df/block{n}_items": [name.encode()] for n, name in enumerate("yx")},
    **{f"df/block{n}_values": NUMBERS[[name]].to_numpy() for n, name in enumerate("yx")},
}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda path: np.save(path, NUMBERS)),
        ("a.npy", lambda path: np.save(path, NUMBERS + 1j)),
        ("a.csv", lambda path: np.savetxt(path, NUMBERS, delimiter=",")),
        ("a.txt", lambda path: np.savetxt(path, NUMBERS)),
        ("a.csv", lambda path: pd.DataFrame(NUMBERS.to_numpy()).to_csv(path)),
        ("a.h5", as_hdf5(points=NUMBERS.to_numpy())),
        ("a.h5", as_hdf5(**dict(zip(("p2", "p10", "p11"), NUMBERS.to_numpy(), strict=True)))),
        ("a.h5", as_hdf5(**PANDAS_FIXED)),
    ],
)
def test_bare_numbers(tmp_path, name, save):
    save(tmp_path / name)
    cloud = load_cloud(Points(kind="points", path=tmp_path / name), 0)
    np.testing.assert_array_equal(cloud.points, NUMBERS)


FLOATS = st.floats(allow_nan=False, allow_infinity=False).filter(lambda value: value != 0)


@given(
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(FLOATS, min_size=n, max_size=n), min_size=2, max_size=5)
    ),
    st.sampled_from([",", ";", "\t"]),
    st.booleans(),
)
def test_numbers_are_read_exactly(tmp_path_factory, rows, separator, has_header):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    pd.DataFrame(rows).add_prefix("c").to_csv(path, sep=separator, header=has_header, index=False)
    assert as_numbers(read_table(path), path).tolist() == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"0,1,2\n0.5,1.5,2.5", "may be a header; set `header`"),
        ("a.csv", b"x,y\n1,2\n3,4,5\n6,7", "line 3 has 3 cells, and the table has 2 columns"),
        ("a.csv", b"x,y\n1,2\n3,four", "column 'y' has 'four' in row 1, not a finite number"),
        ("a.csv", b"1,2\n3,four\n5,6", "column '1' has 'four' in row 1"),
        ("a.csv", b"1,two\n3,4\n5,6", "may be a header"),
        ("a.tsv", b"x\ty\n1,250\t3", "1,250 in column 'x' may have a mark of thousands"),
        ("a.csv", b"x;y\n1,25;3.5", "1,25 in column 'x' a decimal comma"),
        ("a.csv", b"x,x\n1,2", "two columns are named 'x'"),
        ("a.csv", b"x,y\n\n", "no rows"),
        ("a.csv", b"", "no rows"),
        ("a.csv", b"caf\x81,y\n1,2", "UTF-8"),
        ("a.pkl", b"", "a pickle can run code"),
        ("a.xlsx", b"x,y", "cannot read .*a.xlsx"),
        ("a.doc", b"\0\1", "expected text, or .xlsx"),
    ],
)
def test_bad_tables_get_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(QStudyError, match=message):
        load_cloud(Points(kind="points", path=tmp_path / name), 0)


def test_an_array_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}]))
    with pytest.raises(QStudyError, match="Python objects"):
        read_table(tmp_path / "a.npy")


def test_columns_in_any_letter_case(tmp_path):
    TABLE.to_csv(path := tmp_path / "a.csv", index=False)
    cloud = load_cloud(Points(kind="points", path=path, label="KIND", colour=" X"), 0)
    np.testing.assert_equal(
        cloud[:3], (TABLE[["y"]].to_numpy(), *TABLE[["x", "kind"]].T.to_numpy())
    )
    with pytest.raises(QStudyError, match="no column named 'kinds'; did you mean 'kind'"):
        load_cloud(Points(kind="points", path=path, label="kinds"), 0)


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", "'=x", "-1", "@a", "NA", "007"]
    results.write_table(tmp_path / "a.csv", pd.DataFrame({"name": names}))
    assert (tmp_path / "a.csv").read_text().split()[1:5] == ["'=1+1", "''=x", "-1", "'@a"]
    assert results.read_table(tmp_path / "a.csv")["name"].tolist() == names


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in [("a", "y"), (1, "u"), (2, "v")]
    )
    with ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    table = read_table(tmp_path / "a.ods")
    assert (list(table.names), len(table)) == (["a", "y"], 2)
