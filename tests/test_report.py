import json

import numpy as np
import pandas as pd
import pytest
from qstudy.errors import QStudyError
from qstudy.metrics.audit_file import write_audits
from qstudy.report.comparisons import change_table, comparison_table, summary_table
from qstudy.report.results import Results, write_table
from qstudy.report.style import save_figure
from qstudy.report.tables import Table, audit_table
from qstudy.studies.metrics.report import wording as grid
from qstudy.studies.supervised.report.plotting import accuracy_figure, confusion_shares
from qstudy.studies.supervised.report.tabulating import accuracy_table, difference_table
from qstudy.studies.supervised.report.wording import findings
from scipy import stats
from sklearn.metrics import confusion_matrix

OTHER_METRICS = {"weights": 9, "circuit_weights": 3, "test_precision": 0.5, "test_f1": 0.5}


def results_of(folder, scores, metric="test_accuracy", controls=None):
    rows = [
        (model, seed, 4, 1, name, value)
        for model, values in scores.items()
        for seed, score in enumerate(values)
        for name, value in {metric: score, **OTHER_METRICS}.items()
    ]
    runs = pd.DataFrame(rows, columns=["model", "seed", "qubits", "layers", "metric", "value"])
    settings = {"study": {"models": [*(controls or scores)]}, "controls": controls or {}}
    (folder / "settings.json").write_text(json.dumps(settings))
    comparisons = comparison_table(runs, Results(folder).pairs)
    tables = {"runs": runs, "summary": summary_table(runs), "comparisons": comparisons}
    tables["predictions"] = runs.assign(prediction=(runs["model"] != "stuck") * runs.index)
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
    write_audits(folder / "audit.json", {})
    return Results(folder)


@pytest.mark.parametrize(
    ("metric", "a", "b", "sentence"),
    [
        ("meyer_wallach", [0.6, 0.61], [0.2, 0.21], "a leads b at 1 of 1 size, by 0.4."),
        ("meyer_wallach", [0.2, 0.21], [0.6, 0.61], "b leads a"),
        ("expressibility_kl", [0.2, 0.21], [0.6, 0.61], "Closer to Haar in KL: a leads b"),
        ("effective_volume", [9, 9], [6, 6], "b leads a at 1 of 1 size, by 3."),
        ("mutual_information_d1", [1e-17, 2e-17], [0, 0], "no clear difference between a and b"),
        ("fisher_ratio", [1], [2], "cannot be tested with one seed"),
    ],
)
def test_a_grids_answers_fall_either_way(tmp_path, metric, a, b, sentence):
    (answer,) = grid.findings(results_of(tmp_path, {"a": a, "b": b}, metric))
    assert sentence in answer


@pytest.mark.parametrize(
    ("scores", "sentence"),
    [
        ({"NA": [0.5, 0.6, 0.7], "None": [0.8, 0.91, 0.99]}, "Holm-corrected): None over NA."),
        ({"a": [0.5, 0.9], "b": [0.8, 0.7]}, "b 75.0 %, a 70.0 %. No tested difference is"),
        ({"a": [0.5], "b": [0.8]}, "No difference can be tested: one seed."),
        ({"a": [0.5, 0.5], "b": [0.5, 0.5]}, "No difference can be tested: all values equal."),
        ({"a": [0.5]}, "At 4 qubits, 1 layer, mean test accuracy over 1 seed: a 50.0 %."),
    ],
)
def test_the_finding_follows_the_numbers_and_nothing_shows_nan(tmp_path, scores, sentence):
    results = results_of(tmp_path, scores)
    assert sentence in findings(results)[0]
    assert "nan" not in accuracy_table(results).latex() + difference_table(results).latex()
    save_figure(accuracy_figure(results), [tmp_path / "figure.pdf"])
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("frozen", "sentence"),
    [
        ([0.7, 0.8, 0.9], "A control does as well as q (80.0 %) or better: frozen (80.0 %)."),
        ([0.8, 0.7, 0.8], "q (80.0 %) leads its controls, but is not shown to beat frozen (76.7"),
        ([0.3, 0.41, 0.5], "q (80.0 %) beats every control that was run"),
    ],
)
def test_the_report_says_what_the_controls_show(tmp_path, frozen, sentence):
    scores = {"q": [0.7, 0.8, 0.9], "q.frozen": frozen, "svm": [0.1, 0.21, 0.3]}
    ranking, controls = findings(results_of(tmp_path, scores, controls={"q": ["q.frozen", "svm"]}))
    assert sentence in controls
    assert "svm" not in ranking


def test_the_report_names_a_model_that_predicts_one_class(tmp_path):
    *_, last = findings(results_of(tmp_path, {"a": [0.7, 0.8], "stuck": [0.1, 0.1]}))
    assert "every test row by stuck (2 of 2 runs)" in last


def test_controls_do_not_dilute_the_comparison_of_models(tmp_path):
    scores = {"a": [0.7, 0.8, 0.9], "b": [0.6, 0.75, 0.7], "svm": [0.1, 0.2, 0.4]}
    table = results_of(tmp_path, scores, controls={"a": ["svm"], "b": ["svm"]}).comparisons
    rows = table.query("metric == 'test_accuracy'")
    assert rows["control"].tolist() == [False, True, True]
    assert rows["paired_p_holm"].iloc[0] == pytest.approx(
        stats.ttest_rel(scores["a"], scores["b"])[1]
    )


def test_features_are_compared_one_change_at_a_time():
    index = {"scaling": ["none", "sigmoid"], "whiten": [False, True], "seed": [1, 2, 3]}
    runs = pd.MultiIndex.from_product(index.values(), names=index).to_frame(index=False)
    values = np.random.default_rng(0).random(12)
    runs = runs.assign(model="a", qubits=8, layers=1, metric="test_accuracy", value=values)
    cells = values.reshape(4, 3)
    expected = [stats.ttest_rel(cells[a], cells[b])[1] for a, b in [(0, 1), (0, 2), (1, 3), (2, 3)]]
    assert change_table(runs)["p"].tolist() == pytest.approx(expected)


def test_confusion_shares_keep_classes_that_never_occur():
    rows = pd.DataFrame({"label": [0, 0, 0, 3], "prediction": [0, 2, 2, 0]})
    ours = confusion_shares(rows, 4)
    expected = confusion_matrix(*rows.T.to_numpy(), labels=range(4), normalize="true")
    np.testing.assert_allclose(ours[[0, 3]], 100 * expected[[0, 3]])
    assert np.isnan(ours[1:3]).all()


def test_the_cells_of_a_known_comparison(tmp_path):
    results = results_of(tmp_path, {"a": [0.5, 0.7], "b": [0.4, 0.4]})
    assert accuracy_table(results).rows[0][:6] == ["a", "3", "9", "2", "60.0", "14.1"]
    # t = 2 at one degree of freedom: p = 1 - 2 atan(2) / pi.
    assert difference_table(results).rows[0][4:7] == ["0.295", "0.295", "2.00"]


def test_text_stays_text_in_latex():
    assert r"50\%\_a\&b $<$\textbackslash{}x\{\} \\" in Table("", [r"50%_a&b <\x{}"], [], 1).latex()


def test_a_table_past_a_page_can_break():
    assert r"\begin{longtable}{r}" in Table("", ["a"], [["1"]] * 99, 0).latex()


def test_an_audit_of_an_unknown_format_is_refused(tmp_path):
    (tmp_path / "audit.json").write_text('{"format_version": 99, "circuits": []}')
    with pytest.raises(QStudyError, match="format version 1, got 99"):
        audit_table(Results(tmp_path))
