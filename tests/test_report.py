import pandas as pd
import pytest
from qstudy.report.comparisons import comparison_table, summary_table
from qstudy.report.figures import accuracy_figure
from qstudy.report.results import read_table, write_table
from qstudy.report.style import save_figure
from qstudy.report.tables import Table, accuracy_table, difference_table
from qstudy.report.wording import findings


def tables(folder, scores):
    """Runs, summary and comparisons, each as it comes back from its file."""
    rows = [
        (model, seed, 4, 1, metric, value)
        for model, values in scores.items()
        for seed, score in enumerate(values)
        for metric, value in {"test_accuracy": score, "weights": 9, "circuit_weights": 3}.items()
    ]
    runs = pd.DataFrame(rows, columns=["model", "seed", "qubits", "layers", "metric", "value"])
    for table in (runs, summary_table(runs), comparison_table(runs, ["test_accuracy"])):
        write_table(folder / "table.csv", table)
        yield read_table(folder / "table.csv")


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
    runs, summary, comparisons = tables(tmp_path, scores)
    assert sentence in findings(summary, comparisons)[0]
    assert "nan" not in accuracy_table(summary).latex() + difference_table(comparisons).latex()
    save_figure(accuracy_figure(runs, summary), [tmp_path / "figure.pdf"])
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_the_cells_of_a_known_comparison(tmp_path):
    _, summary, comparisons = tables(tmp_path, {"a": [0.5, 0.7], "b": [0.4, 0.4]})
    assert accuracy_table(summary).rows[0][:6] == ["a", "3", "9", "2", "60.0", "14.1"]
    # t = 2 at one degree of freedom: p = 1 - 2 atan(2) / pi.
    assert difference_table(comparisons).rows[0][4:7] == ["0.295", "0.295", "2.00"]


def test_text_stays_text_in_latex():
    assert r"50\%\_a\&b $<$\textbackslash{}x\{\} \\" in Table("", [r"50%_a&b <\x{}"], [], 1).latex()
