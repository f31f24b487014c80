"""Tables as people save and type them: each is read rightly, or refused with its cause."""

import bz2
import gzip
import unicodedata
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from own_files import columns, converted, new_rows, notes, of_frame, of_text
from qstudy.config.table_format import TableFormat
from qstudy.data import delimited, numbers
from qstudy.data.tables import read_table
from qstudy.errors import DataNotice, QStudyError

A = [0.5, 2.25, 1.75, 9.5, 4.25, 3.5, 8.75, 6.5, 7.25, 0.25, 5.5, 2.75]
B = [3, 8, 1, 8, 5, 20, 7, 3, 14, 6, 2, 5]
KINDS = ["été"] * 6 + ["hiver"] * 6
FRAME = pd.DataFrame({"a": A, "b": B, "kind": KINDS})
CSV = FRAME.to_csv(index=False)
LINES = CSV.splitlines()


def with_line(number, line, lines=LINES):
    return "\n".join([*lines[: number - 1], line, *lines[number:]])


def assert_is_the_table(data):
    is_used = data["labels"] >= 0
    np.testing.assert_array_equal(data["inputs"][is_used], FRAME[["a", "b"]])
    assert data["classes"][data["labels"][is_used]].tolist() == KINDS


ARFF = "% x\n@RELATION r\n@attribute 'a' real\n@attribute b numeric\n@attribute kind {été, hiver}\n"
FORMS = {
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": CSV.replace(",", "\t").encode("utf-16"),
    "old mac.csv": CSV.replace("\n", "\r"),
    "two spellings.csv": with_line(3, unicodedata.normalize("NFD", LINES[2]) + "\u200b"),
    "full stop.csv": with_line(3, f"{LINES[2].upper()}."),
    "from r.csv": "\n".join(['"a","b","kind"', *(f'"{n}",{x}' for n, x in enumerate(LINES[1:]))]),
    "from r.txt": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "aligned.dat": FRAME.to_string(index=False),
    "pipes.csv": CSV.replace(",", " | "),
    "declared.csv": "sep=;\n" + FRAME.to_csv(sep=";", decimal=",", index=False),
    "numpy.csv": f"# made on Monday\n# {CSV}# the end",
    "notes above.csv": f"Survey of 2026,,\nlabel,kind,\nrows,12,\n\n{CSV}",
    "notes below.csv": f"{CSV}Total,82,\n\nSource: our own survey",
    "units.csv": "\n".join([LINES[0], "cm,kg,", *LINES[1:]]),
    "joined.csv": "\n".join([*LINES[:4], LINES[0], *LINES[4:]]),
    "trailing.csv": "\n".join([LINES[0], *(f"{line}," for line in LINES[1:])]),
    "quote and space.csv": FRAME.to_csv(index=False, quoting=1).replace('"\n', '" \n'),
    "data{1}.csv.gz": gzip.compress(CSV.encode()),
    "a.tsv.bz2": bz2.compress(CSV.replace(",", "\t").encode()),
    "a.arff": f"{ARFF}@DATA\n" + "\n".join(LINES[1:]).replace("hiver", " 'hiver'"),
    "split.json": FRAME.to_json(orient="split"),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_the_same_table(tmp_path, name):
    assert_is_the_table(of_text(tmp_path, FORMS[name], name))


def test_an_archive_of_one_table(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("folder/a.csv", CSV)
    assert_is_the_table(converted(tmp_path / "a.zip"))


def test_a_workbook_with_a_cover_and_merged_labels(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these data"])
    sheet = book.create_sheet("rows")
    for row in [FRAME.columns, *FRAME.to_numpy()]:
        sheet.append([*row])
    sheet.merge_cells("C2:C7")
    book.save(tmp_path / "a.xlsx")
    assert_is_the_table(converted(tmp_path / "a.xlsx"))


def test_the_label_shows_which_line_is_the_header(tmp_path):
    years = of_frame(tmp_path, FRAME.rename(columns={"a": 2019, "b": 2020}))
    assert_is_the_table(years)
    assert [*columns(years)] == ["2019", "2020"]
    assert_is_the_table(of_frame(tmp_path, FRAME.rename(columns={"kind": 2021}), label=2021))
    genes = of_frame(tmp_path, FRAME.assign(genes=["p;q", "r;s", "p;s"] * 4)[["genes", *FRAME]])
    assert columns(genes)["genes"] == ["p;q", "p;s", "r;s"]


def test_no_header(tmp_path):
    spaced = FRAME.to_string(index=False, header=False)
    assert_is_the_table(of_text(tmp_path, spaced, "uci.data", label=2))
    words = "".join(f"{kind},{'xyz'[n % 3]},{'uv'[n % 2]}\n" for n, kind in enumerate(KINDS))
    assert of_text(tmp_path, words, "uci.data", label=0)["inputs"].shape == (12, 5)


NOTED = [f"{line},fine" for line in LINES]


@pytest.mark.parametrize("note", ['"never closed', '5" wide', '"so" it is', '"two\nlines, even"'])
def test_one_quote_loses_no_row(tmp_path, note):
    for number in (4, 13):
        text = with_line(number, f"{LINES[number - 1]},{note}", NOTED)
        assert_is_the_table(of_text(tmp_path, text, ignore="fine"))
    assert_is_the_table(of_text(tmp_path, with_line(13, f'"{LINES[12]}')))


def test_two_stray_quotes_are_named(tmp_path):
    lines = with_line(4, f'{LINES[3]},"opens', NOTED).splitlines()
    with pytest.raises(QStudyError, match="a quote opens in line 4 and closes in line 9"):
        of_text(tmp_path, with_line(9, f'{LINES[8]},5"', lines), ignore="fine")


def test_a_short_row_is_not_shifted(tmp_path):
    lines = FRAME[["kind", "a", "b"]].to_csv(index=False).splitlines()
    text = with_line(3, "été,8", lines)
    with pytest.raises(QStudyError, match=r"line 3 has 2 cells, .* `uneven_rows`"):
        of_text(tmp_path, text)
    assert len(of_text(tmp_path, text, uneven_rows="skip")["labels"]) == 11
    np.testing.assert_equal(of_text(tmp_path, text, uneven_rows="pad")["inputs"][1], [8, np.nan])


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (["12%", "7.5 %", "-3%"], {}, [0.12, 0.075, -0.03]),
        (["$1,200.50", "($3.25)", "-$7"], {}, [1200.5, -3.25, -7]),
        (["1.200,5 €", "3,25 €", "1.250 €"], {}, [1200.5, 3.25, 1250]),
        (["1\u202f234,5", "\u22122", "3-"], {}, [1234.5, -2, -3]),
        (["1,234,567", "1,250", "980"], {}, [1234567, 1250, 980]),
        (["3 kg", "4.5 kg", "#DIV/0!"], {}, [3, 4.5, np.nan]),
        (["1.250", "980", "12.400"], {"decimal": ","}, [1250, 980, 12400]),
        (["1.250", "980", "12.400"], {"decimal": "."}, [1.25, 980, 12.4]),
        (["<0.5", "1.5", "-999.0", "2"], {"missing": ["<0.5", -999]}, [np.nan, 1.5, np.nan, 2]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, keys, expected):
    text = FRAME.assign(a=np.resize(cells, 12)).to_csv(sep=";", index=False)
    found = of_text(tmp_path, text, **keys)["inputs"][: len(cells), 0]
    np.testing.assert_allclose(found, expected, rtol=1e-15)


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["1.250", "980", "12.400"], ";", "1.250 in column 'a' may have a mark .* `decimal`"),
        (["1.250", "980"], "\t", "`decimal`"),
        (["1,250", "980"], ",", "`decimal`"),
        (["1,5", "2.5"], ";", "2.5 in column 'a' has a decimal point, and 1,5"),
        (["<0.5"] * 9 + ["1.2", "3.3"], ",", "column 'a' has '<0.5' in row 0.*`missing`.*`categ"),
        (["ND"] * 9 + ["1.2", "3.3"], ",", "column 'a' has 'ND' in row 0"),
        (["2 kg", "500 g", "3 kg"], ",", "column 'a' has '2 kg'"),
        (["12%", "0.3"], ",", "column 'a' has '12%'"),
    ],
)
def test_unclear_numbers_are_refused(tmp_path, cells, separator, message):
    with pytest.raises(QStudyError, match=message):
        of_text(tmp_path, FRAME.assign(a=np.resize(cells, 12)).to_csv(sep=separator, index=False))


CELLS = st.sampled_from(["1", "-2.5", "3e-7", "", "NA", "none", "x", "+1", "1.250", "inf", "5%"])


@settings(max_examples=40)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=3), st.sampled_from(["2", "0.5"]))
def test_a_large_table_reads_as_a_small_one(tmp_path_factory, tail, first):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    path.write_text("\n".join(map(";".join, [("a", "b"), *[(first, "7")] * 9, *tail])))

    def outcome(cells, characters):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(numbers, "CELLS_AT_ONCE", cells)
            patch.setattr(delimited, "_CHARACTERS_AT_ONCE", characters)
            try:
                return repr(numbers.read_numbers(read_table(path), ["a", "b"], TableFormat()))
            except QStudyError as error:
                return str(error)

    assert outcome(6, 9) == outcome(999, 999)


def test_categories_that_look_like_numbers(tmp_path):
    frame = FRAME.assign(band=["<30", "30-59", ">=60"] * 4, doors=["2", "4", "5more", "2"] * 3)
    found = columns(of_frame(tmp_path, frame, categories="doors"))
    assert (len(found["band"]), found["doors"]) == (3, ["2", "4", "5more"])


def test_words_that_look_like_gaps(tmp_path):
    assert "Na" in of_frame(tmp_path, FRAME.assign(kind=["Na", "K"] * 6))["classes"]
    regions = FRAME.assign(kind=["NA", "EU", "AS"] * 4)
    assert "If NA is a class" in notes(of_frame(tmp_path, regions))
    assert of_frame(tmp_path, regions, missing=[])["classes"].tolist() == ["AS", "EU", "NA"]


CODES = [0] * 6 + [1] * 6


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([None, *CODES[1:]], "another name"),
        ([1, *CODES[1:]], "another name"),
        (["?!", *CODES[1:]], "another name"),
        (["Warm", *["warm"] * 5, *["cold"] * 5, "colt"], "another name"),
        ([1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13], "identifiers"),
        ([1, 2, 3, None, *range(5, 13)], "identifiers"),
        ([*range(11), 3], "identifiers"),
        ([*range(20, 8, -1)], "identifiers"),
        ([4, 9, 0, 2, 7, 11, 1, 5, 3, 10, 8, 6], "identifiers"),
    ],
)
def test_the_label_leaks_past_no_imperfect_cell(tmp_path, values, reason):
    data = of_frame(tmp_path, FRAME.assign(other=values))
    assert_is_the_table(data)
    assert f"{reason}: 'other'" in notes(data)


def test_a_copy_of_the_label_is_seen_where_the_label_is_missing(tmp_path):
    frame = FRAME.assign(code=CODES, kind=[None, *KINDS[1:]])
    assert [*columns(of_frame(tmp_path, frame))] == ["a", "b"]
    assert [*columns(of_frame(tmp_path, frame, columns=["a", "code"]))] == ["a", "code"]


def test_columns_made_from_the_label(tmp_path):
    kinds = pd.Series(["cat", "dog", "eel"] * 4, name="kind")
    frame = FRAME.assign(kind=kinds, fur=kinds != "eel").join(pd.get_dummies(kinds, "kind"))
    data = of_frame(tmp_path, frame)
    assert [*columns(data)] == ["a", "b", "fur"] and "one value in each class: 'fur'" in notes(data)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([0.05, 0.5]))
def test_strong_features_are_kept(tmp_path_factory, seed, share):
    random = np.random.default_rng(seed)
    kind = np.arange(200) < 200 * share
    frame = pd.DataFrame({"kind": kind, "apart": 10 * kind + random.normal(size=200)})
    frame["test"], frame["age"] = kind ^ (np.arange(200) % 20 == 0), random.integers(18, 90, 200)
    frame["rare"] = np.arange(200) == 0
    assert len(columns(of_frame(tmp_path_factory.mktemp("own"), frame))) == 4


def test_all_faults_are_named_at_once(tmp_path):
    texts = {name: [f"{name} is {'x' * n}" for n in B] for name in ("who", "what", "why")}
    with pytest.raises(QStudyError, match="5 things") as caught:
        of_frame(tmp_path, FRAME.assign(**texts, b=["?!", *B[1:]], kind="one"))
    assert str(caught.value).count("`ignore`") == 4 and "two classes" in str(caught.value)
    with pytest.raises(QStudyError, match=r"named 'knd'.*\n.*named 'who'.*\n.*named 'aa'"):
        of_frame(tmp_path, FRAME, label="knd", group="who", ignore="aa")


def test_new_rows_are_all_kept_and_changes_are_told(tmp_path):
    data = of_frame(tmp_path, FRAME.assign(soil=["clay", "sand", "loam"] * 4))
    (tmp_path / "new.csv").write_text("Soil;b;a\nclay;1;0,5\n;;\nNA;NA;NA\npeat;2;1\nSand;3;2\n")
    with pytest.warns(DataNotice) as caught:
        rows = new_rows(data, tmp_path / "new.csv")
    gap = [np.nan, np.nan, 0, 0, 0]
    np.testing.assert_equal(rows, [[0.5, 1, 1, 0, 0], gap, gap, [1, 2, 0, 0, 0], [2, 3, 0, 0, 1]])
    assert "'peat', unseen" in str(caught[0].message) and "'1', '2'" in str(caught[1].message)
    with pytest.raises(QStudyError, match="column 'a' is in kg, but was in no unit"):
        new_rows(data, [{"a": "2 kg", "b": 1, "soil": "clay"}])


def test_new_rows_take_the_decimal_mark_and_gaps_of_training(tmp_path):
    data = of_text(tmp_path, FRAME.to_csv(sep=";", decimal=",", index=False), missing=-1)
    (tmp_path / "new.csv").write_text("a;b\n1.250;-1")
    with pytest.warns(DataNotice, match="median"):
        np.testing.assert_equal(new_rows(data, tmp_path / "new.csv"), [[1250, np.nan]])
