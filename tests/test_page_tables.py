"""The tables of docs/studies.md are remade from results."""

import re

import pytest
import yaml
from made_studies import noisy_runs, settings_of, tabulate
from qstudy.errors import QStudyError
from qstudy.studies.page_tables import fill_page
from workflows import ROOT


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    records = noisy_runs(folder / "a", {"qcnn": 3, "qcnn.frozen": 3, "no_circuit": 0.3}, seeds=5)
    controls = {"qcnn": ["qcnn.frozen", "no_circuit"]}
    a = tabulate(folder / "a", settings_of(["qcnn"], controls), records)
    records = noisy_runs(folder / "b", {"mlp": 1}, seeds=1, rows=1200, pool=None)
    b = tabulate(folder / "b", settings_of(["mlp"], labels={"mlp": "x|<b>"}), records)
    return a, b


def block(words, text="stale\n"):
    return f"<!-- results: {words} -->\n{text}<!-- end -->\n"


def filled(tmp_path, results, text):
    (page := tmp_path / "page.md").write_text(text)
    missing = fill_page(page, results[0].folder.parent)
    return page.read_text(), missing


def accuracies(results, model):
    return 100 * results.runs.query("model == @model and metric == 'test_accuracy'")["value"]


def test_scores_stand_side_by_side_with_what_was_run(tmp_path, results):
    text, missing = filled(tmp_path, results, block("scores a b"))
    qcnn, mlp = accuracies(results[0], "qcnn"), accuracies(results[1], "mlp")
    assert not missing
    assert set(text.splitlines()) >= {
        "| Model | `a` | `b` |",
        f"| QCNN | {qcnn.mean():.1f} ({qcnn.std():.1f}) |  |",
        rf"| x\|\<b> |  | {mlp.item():.1f} |",
        "| *Seeds* | 5 | 1 |",
        "| *Test rows* | 200 | 1,200 |",
    }


def test_only_a_clear_gap_is_bold(tmp_path, results):
    text, _ = filled(tmp_path, results, block("gaps a"))
    gap = accuracies(results[0], "qcnn").mean() - accuracies(results[0], "no_circuit").mean()
    assert "| Study | Circuit | With frozen weights | No circuit |" in text
    assert re.search(rf"\| `a` \| QCNN \| [^*|]+ \| \*\*{gap:.1f} \[[\d., ]+\]\*\* \|", text)


def test_text_and_blocks_without_results_are_kept(tmp_path, results):
    kept = f"Between.\n{block('scores a c')}After.\n"
    text, missing = filled(tmp_path, results, block("finding+table:controls a") + kept)
    assert (missing, text.count("stale")) == (["c"], 1)
    assert text.endswith(kept)
    assert "> `a`: The QCNN" in text and "| QCNN | No circuit |" in text
    assert filled(tmp_path, results, text)[0] == text


@pytest.mark.parametrize(("view", "meant"), [("score", "scores"), ("table:control", "controls")])
def test_an_unknown_view_changes_nothing(tmp_path, results, view, meant):
    with pytest.raises(QStudyError, match=f"did you mean '{meant}'"):
        filled(tmp_path, results, text := block("scores a") + block(f"{view} a"))
    assert (tmp_path / "page.md").read_text() == text


def test_the_page_names_shipped_studies_and_has_no_empty_block():
    page = (ROOT / "docs/studies.md").read_text()
    blocks = re.findall(r"<!-- results: \S+ (.+) -->\n\n[|>]", page)
    assert len(blocks) == page.count("<!-- results:") == page.count("<!-- end -->")
    shipped = yaml.safe_load((ROOT / "config.yaml").read_text())["studies"]
    assert {name for names in blocks for name in names.split()} <= shipped.keys()
