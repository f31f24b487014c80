"""Reports of studies with ties, missing scores, long names and little to compare."""

from itertools import pairwise

import numpy as np
import pytest
from made_studies import noisy_runs, settings_of, tabulate, write_run
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pages import compile_tables
from qstudy.core.hdf5 import load_arrays, save_arrays
from qstudy.core.records import read_record, write_record
from qstudy.report.page import _widths
from qstudy.report.tables import Scale, Table
from qstudy.studies.contents import contents_of

LONG = "Our very long ansatz with 50% of θ & <i>R_y</i> $x^2$ gates ≥ |0⟩, entangled in a ring"


def boxes(figure, texts):
    renderer = FigureCanvasAgg(figure).get_renderer()
    return [text.get_window_extent(renderer) for text in texts]


def metric_study(folder, seeds):
    records = [folder / f"{seed}.json" for seed in range(len(seeds))]
    for seed, (path, metrics) in enumerate(zip(records, seeds, strict=True)):
        run = {"model": "a", "seed": seed, "qubits": 8, "layers": 1}
        write_record(path, run, {"metrics": metrics})
    study = {"kind": "metrics", "circuits": ["a"], "skip": [], "qubits": [8]}
    return tabulate(folder, {"study": study}, records)


@pytest.mark.parametrize("suffix", ["", "_start"])
def test_no_interval_passes_what_a_metric_can_be(tmp_path, suffix):
    cuts = {f"bipartite_entropy_k{k}": most for k, most in enumerate([1, 2, 2, 1], 1)}  # five wires
    most = cuts | {"bipartite_entropy": 2, "mutual_information_d1": 2, "meyer_wallach": 1}
    seeds = [
        {name + suffix: value for name in most} | {"fisher_rank": 9, "fisher_ratio": 1 + value}
        for value in (0.1, 0.9)
    ]
    ends = metric_study(tmp_path, seeds).summary.set_index("metric")["ci_high"]
    expected = {name + suffix: own for name, own in most.items()}
    assert ends.to_dict() == expected | {"fisher_rank": 9, "fisher_ratio": 3}


def test_round_off_is_drawn_as_zero(tmp_path):
    results = metric_study(tmp_path, [{"meyer_wallach": 4e-16}])
    assert results.figure("meyer_wallach").axes[0].lines[0].get_ydata() == [0]


def test_a_table_with_nothing_to_list_is_not_planned():
    def planned(*arguments):
        return contents_of("classify").tables(settings_of(*arguments))

    assert "differences" in planned(["q", "svm"])
    assert "differences" not in planned(["q"]) + planned(["q", "svm"], {"q": ["svm"]})
    assert not {"audit", "entanglement"} & {*planned(["svm", "mlp"])}
    study = {"circuits": ["a"], "skip": [], "qubits": [2]}
    assert "metric_differences" not in contents_of("metrics").tables({"study": study})
    assert "tabular" not in Table("Nothing was tuned.", ["Model"], [], 1).latex()


def test_long_labels_and_greek_letters_compile(tmp_path):
    rows = [[LONG, LONG, "λ₁ Ω", "[10.0, 20.0]", "0.001"]] * 30
    text = Table("", ["A", "B", LONG, "95 % interval", "p"], rows, 2).latex()
    assert r"$\lambda$$_1$ $\Omega$" in text and r"\tiny" not in text
    (tmp_path / "long.tex").write_text(text)
    compile_tables([tmp_path / "long.tex"], tmp_path)


def test_long_labels_and_many_classes_stay_readable(tmp_path):
    names = [f"a long name of species {number} of the genus" for number in range(20)]
    records = noisy_runs(tmp_path, {"a": 2, "b": 2, "c": 3}, 2, shares=[0.05] * 20, names=names)
    results = tabulate(tmp_path, settings_of("abc", labels={"a": LONG, "b": f"{LONG}!"}), records)
    for name in ("accuracy", "confusion"):
        figure = results.figure(name)
        ticks = figure.axes[0].get_yticklabels()
        assert len({tick.get_text() for tick in ticks}) == len(ticks)
        assert not any(a.overlaps(b) for a, b in pairwise(boxes(figure, ticks)))
    assert [row[0] for row in results.parts("TABLES")["classes"](results).rows] == names


def test_a_tie_has_no_winner_and_one_class_is_no_success(tmp_path):
    records = noisy_runs(tmp_path, {"qcnn": 0, "logistic": 0})
    assert tabulate(tmp_path, settings_of(["qcnn", "logistic"]), records).finding == (
        "The QCNN and logistic regression tied for the highest test accuracy (50.0 %). "
        "Always predicting the commonest class would give 50.0 %."
    )
    settings = settings_of(["qcnn"], {"qcnn": ["logistic"]})
    assert "logistic regression (a control) tied" in tabulate(tmp_path, settings, records).finding


def test_a_users_label_stays_as_it_was_written(tmp_path):
    records = noisy_runs(tmp_path, {"svm": 3, "mlp": 1})
    settings = settings_of(["svm", "mlp"], labels={"svm": "qSVM", "mlp": "Linear B"})
    finding = tabulate(tmp_path, settings, records).finding
    assert finding.startswith("qSVM had") and ", Linear B, had" in finding


def test_a_gap_is_never_rounded_to_nothing():
    scale = Scale("test_accuracy", "Accuracy", 1, is_share=True)
    assert scale.gap(-0.0004) == "less than 0.1 percentage points"
    assert scale.gap(-0.004) == "0.4 percentage points"


def test_the_finding_owns_up_to_runs_without_a_score(tmp_path):
    records = noisy_runs(tmp_path, {"mlp": 2, "linear": 1}, shares=None)
    record = read_record(records[0])
    del record["metrics"]["test_r2"]
    write_record(records[0], record["run"], record)
    finding = tabulate(tmp_path, settings_of(["mlp", "linear"], kind="regress"), records).finding
    assert "No finite test R² was obtained for the MLP (1 of 3 runs)." in finding


@pytest.mark.parametrize(("count", "is_possible"), [(6, False), (7, True)])
def test_too_few_data_sets_for_the_correction_are_named(tmp_path, count, is_possible):
    names, records = [f"set{n}" for n in range(count)], []
    for name in names:
        skills = {"a": 4, "b": 1, "c": 0}
        records += noisy_runs(tmp_path, skills, 1, 60, run={"dataset": name}, pool=None)
    results = tabulate(tmp_path, settings_of("abc", dataset=names), records)
    (said,) = results.parts("SENTENCES")["ranks"](results)
    assert ("Of 3 pairs, 3 differed" in said) == is_possible
    assert ("no pair could differ" in said) != is_possible


def test_a_forecast_is_of_one_series_in_the_order_of_time(tmp_path):
    order = np.random.default_rng(0).permutation(50)
    time, series = np.r_[0:20, 0:30][order], np.repeat([0, 1], [20, 30])[order]
    targets, records = time + 100.0 * series, []
    for model, error in {"mlp": 5, "linear": 1}.items():
        run = {"model": model, "seed": 1}
        records.append(write_run(tmp_path, run, np.arange(50), targets, targets[:, None] + error))
        test = records[-1].with_name("test.h5")
        more = {"time": time, "previous": targets - 1, "groups": series}
        save_arrays(test, load_arrays(test) | more)
    settings = settings_of(["mlp", "linear"], kind="regress")
    settings["dataset"] = {"kind": "table", "label": "heat", "time": "day"}
    (panel,) = tabulate(tmp_path, settings, records).figure("forecast").axes
    assert [line.get_ydata().tolist() for line in panel.lines] == [
        [*range(start, start + 30)] for start in (100, 99, 101)
    ]
    assert panel.get_title() == "The longest of 2 series"


def test_the_methods_name_a_circuit_with_other_qubits_than_listed(tmp_path):
    results = tabulate(tmp_path, settings_of(["enc_dense"]), noisy_runs(tmp_path, {"enc_dense": 1}))
    results.audits = [{"model": "enc_dense", "qubits": 8, "wires": 4}]
    assert "dense encoding had 4 in place of 8" in _widths(results)[0]
