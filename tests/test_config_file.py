"""The configuration's file as people type and save it, and all its faults in one run."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from qstudy.config.validation import read_config
from qstudy.config.yaml_file import parse_yaml
from qstudy.core.decoding import decode
from qstudy.errors import QStudyError
from qstudy.studies.config import validate

TEXT = "studies:\n  s:\n    kind: classify  # 25 °C\n    models:\n      - mlp\n    title: Café\n"


def read(folder, content):
    (folder / "config.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_config(folder / "config.yaml")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("cp1252"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("  ", "\t"),
        TEXT.replace(": ", ":\t").replace("\n", "\t\n\t\n"),
        TEXT.replace(" ", "\N{NO-BREAK SPACE}"),
    ],
    ids=range(6),
)
def test_each_way_to_save_it_reads_the_same(tmp_path, content):
    assert read(tmp_path, content) == yaml.safe_load(TEXT)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "classes: [yes, No, true, null, 010, 1.10, 2]",
            ["yes", "No", "true", "null", "010", "1.10", 2],
        ),
        ("label: no", "no"),
        ("label:", None),
        ("ignore: [2024-01-31, 12:30, 1e3]", ["2024-01-31", "12:30", "1e3"]),
        ("labels: {off: On}", {"off": "On"}),
        ("spend: no", False),
        ("settings: {alpha: [1e-3, 1.5e3, -.5, null]}", {"alpha": [0.001, 1500.0, -0.5, None]}),
        ("seeds: [08, 010, 1_000]", [8, 10, 1000]),
        ("a: &a {x: 1, y: 1}\nb: {<<: *a, x: 2}", {"x": 2, "y": 1}),
    ],
)
def test_values_mean_what_was_typed(tmp_path, text, expected):
    assert repr([*read(tmp_path, text).values()][-1]) == repr(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n  b: 1\n  b: 2\nc: [{d: 1, d: 2}]", "line 3: 'b' is given twice\n.*line 4: 'd'"),
        ("a:\n  b: 1\n\tc: 1", "line 3: it is indented with a tab"),
        ("a: [1\nb: 2", "line 2: did not find expected ','"),
        ("a: !!python/name:os.getcwd", "line 1: could not determine a constructor"),
        ("a: \x01", "is not YAML"),
        ("", "expected keys"),
    ],
)
def test_bad_yaml(tmp_path, text, message):
    with pytest.raises(QStudyError, match=message):
        read(tmp_path, text)


@given(st.text("x1,\n°µ±é€ß–½", min_size=1), st.sampled_from(["utf-8", "utf-16", "cp1252"]))  # noqa: RUF001
def test_symbols_survive_each_encoding(text, encoding):
    text = ",".join(text)
    assert decode(text.encode(encoding)) == text


def places(text):
    with pytest.raises(QStudyError) as caught:
        validate(yaml.safe_load(text))
    return sorted(line.split()[5].rstrip(":") for line in str(caught.value).splitlines())


def test_all_faults_are_named_at_once():
    assert places("""
        datasets:
          d: {kind: table, path: absent.csv, label: y, ignor: [a], table: [1]}
        studies:
          s: {kind: classify, dataset: digits, models: [qcn], seed: 1, qubits: many}
          t: {kind: classify, dataset: cifar, models: [mlp]}
    """) == [
        *("datasets.d.ignor", "datasets.d.path", "datasets.d.table"),
        *("studies.s.models", "studies.s.qubits", "studies.s.seed", "studies.t.dataset"),
    ]


def test_what_only_follows_from_a_fault_is_not_named():
    assert places("""
        datasets:
          d: {kind: table, path: absent.csv, lable: y}
        studies:
          s: {kind: classify, dataset: d, models: [mlp]}
          t: {kind: classify, dataset: digits, models: [qcnn], qubit: 16, layers: 4}
    """) == ["datasets.d.lable", "datasets.d.path", "studies.t.qubit"]


def test_a_markdown_fence_that_was_pasted_along_is_named():
    with pytest.raises(QStudyError, match="line 1: ``` marks a block of code in Markdown"):
        parse_yaml("```yaml\nstudies: {}\n```\n", "config.yaml")
