import json
import re

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from made_studies import finish, noisy_runs, settings_of, tabulate, write_run
from matplotlib.text import Text
from pages import compile_tables, open_in_browser
from PIL import Image
from qstudy.core.records import write_audit_entries, write_record
from qstudy.errors import QStudyError
from qstudy.report.index import finding_of
from qstudy.report.style import COLUMN_INCHES, make_figure, new_panels, plain_log_axis
from qstudy.report.tables import Table, audit_table
from qstudy.studies import reporting
from qstudy.studies.hardware.report.summaries import error_texts
from qstudy.studies.results import Results, load_results
from qstudy.studies.supervised.report.classes import majority_scores, mean_roc
from qstudy.studies.supervised.report.data_wording import data_sentences
from qstudy.studies.supervised.report.ranks import Ranks
from qstudy.studies.supervised.report.standing import Standing
from scipy import stats
from sklearn.metrics import auc, confusion_matrix, f1_score, roc_auc_score

ODD = "=50% <b>&_$a^$"


def study(folder, skills, controls=None, settings=None, **runs):
    listed = [name for name in skills if not any(name in own for own in (controls or {}).values())]
    records = noisy_runs(folder, skills, **runs)
    return tabulate(folder, settings_of(listed, controls, **(settings or {})), records)


def mean(results, model, score="accuracy"):
    return results.runs.query(f"model == @model and metric == 'test_{score}'")["value"].mean()


def sentences(results, section):
    return " ".join(results.parts("SENTENCES")[section](results))


def table(results, name):
    return results.parts("TABLES")[name](results)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def test_the_headline_names_a_control_that_wins(tmp_path):
    skills = {"qcnn": 1.5, "mlp": 1.5, "qcnn.frozen": 1, "all_columns": 4}
    results = study(tmp_path, skills, {"qcnn": ["qcnn.frozen", "all_columns"]}, seeds=6)
    best, own = (100 * mean(results, model) for model in ("all_columns", "qcnn"))
    assert results.finding.startswith(
        f"The classical model on all columns, a control, had the highest test accuracy ({best:.1f} "
        f"%). The quantum model, the QCNN, had {own:.1f} %. The difference of {best - own:.1f} "
        "percentage points was significant (95 % CI "
    )
    assert re.search(
        r"The QCNN \(.*\) was significantly worse than the classical .* the QCNN with frozen",
        sentences(results, "controls"),
    )


def test_a_winning_circuit_is_set_beside_the_best_classical_model(tmp_path):
    skills = {"NA": 3, "None": 2.9, "svm": 2, "all_columns": 1}
    controls = {name: ["svm", "all_columns"] for name in ("NA", "None")}
    finding = study(tmp_path, skills, controls).finding
    assert re.match(r"N\w+ had the highest .* next best, N\w+, had .* not significant", finding)
    assert re.search(r"control, the SVM, had .* on all columns had [\d.]+ %\.$", finding)


def test_a_sweep_is_judged_where_validation_chose_and_hides_no_winner(tmp_path):
    records, labels = [], np.arange(100) % 2
    scores = {
        ("q", 1): (0.8, 0.7),
        ("q", 2): (0.7, 0.9),
        ("mlp", 1): (0.9, 0.8),
        ("mlp", 2): (0.6, 0.6),
    }
    for (model, layers), (test, validation) in scores.items():
        outputs = np.eye(2)[np.where(np.arange(100) < 100 * test, labels, 1 - labels)]
        run = {"model": model, "seed": 1, "layers": layers}
        records += [
            write_run(
                tmp_path, run, np.arange(100), labels, outputs, validation_accuracy=validation
            )
        ]
    finding = tabulate(tmp_path, settings_of(["q", "mlp"], quantum=["q"]), records).finding
    assert finding.startswith("q had the highest test accuracy (70.0 %; 2 layers).")
    assert finding.endswith("At its own best setting (1 layer), the MLP had 90.0 %.")


@pytest.fixture(scope="module")
def rare(tmp_path_factory):
    """Folds, training sizes and a rare class, with a control that predicts one class."""
    folder, records = tmp_path_factory.mktemp("rare"), []
    for size, fold in np.ndindex(2, 2):
        run = {"fold": fold, "train_rows": 50 * (size + 1)}
        skills = {"q": 1 + size, "forest": 2, "q.frozen": 0}
        records += noisy_runs(folder, skills, 2, 100, (0.9, 0.1), run=run, names=["well", ODD])
    split = {"classes": [], "folds": 2, "limits": {"train": [50, 100]}}
    settings = settings_of(["q", "forest"], {"q": ["q.frozen"]}, labels={"q": ODD}, split=split)
    tabulate(folder, settings, records)
    finish(folder, records)
    return load_results(folder)


def test_unbalanced_classes_do_not_flatter(rare):
    assert "had the highest test balanced accuracy" in rare.finding
    assert rare.finding.endswith("Always predicting the commonest class would give 50.0 %.")
    said = sentences(rare, "scores")
    assert f"were 90.0 % “well” and 10.0 % “{ODD}”" in said
    assert "(“well”) would give 90.0 % accuracy and 50.0 % balanced accuracy" in said
    assert f"every test row by {ODD} with frozen weights (8 of 8 runs)" in said
    assert table(rare, "accuracy").header[3] == "Balanced accuracy (%)"


def test_folds_are_repeats_and_sizes_are_settings(rare):
    assert set(rare.summary["n"]) == {4} and set(rare.summary["train_rows"]) == {50, 100}
    assert set(rare.comparisons["df"].dropna()) == {3}
    (curve, *_) = rare.figure("training_sizes").axes[0].lines
    means = rare.summary.query("model == 'q' and metric == 'test_balanced_accuracy'")["mean"]
    assert list(curve.get_ydata()) == pytest.approx(list(100 * means))


def test_predictions_hold_scores_and_names(rare):
    rows = pd.read_csv(rare.folder / "predictions.csv")
    assert set(rows["label_name"]) == {"well", f"'{ODD}"}
    rows = rows.query("model == 'forest' and train_rows == 100")
    areas = rows.groupby(["seed", "fold"]).apply(
        lambda own: roc_auc_score(own["label"], own["score_1"] - own["score_0"])
    )
    runs = rare.runs.query("model == 'forest' and train_rows == 100 and metric == 'test_roc_auc'")
    assert areas.mean() == pytest.approx(runs["value"].mean())
    rates = np.linspace(0, 1, 5001)
    assert auc(rates, mean_roc(rows, ["seed", "fold"], rates)) == pytest.approx(
        areas.mean(), abs=1e-3
    )


def test_the_confusion_matrix_has_counts_and_each_class_its_f1(rare):
    rows = rare.predictions.query("model == 'forest' and train_rows == 100")
    counts = [int(text.get_text()) for text in rare.figure("confusion").axes[1].texts]
    assert counts == confusion_matrix(rows["label"], rows["prediction"]).ravel().tolist()
    f1 = rows.groupby(["seed", "fold"]).apply(lambda own: f1_score(own["label"], own["prediction"]))
    assert table(rare, "classes").rows[1][1::2] == ["10.0", f"{100 * f1.mean():.1f}"]


def test_the_page_leads_with_the_finding_and_keeps_text_as_text(rare, tmp_path):
    page = (rare.folder / "report.html").read_text()
    assert finding_of(rare.folder) == rare.finding and finding_of(tmp_path) is None
    order = [page.index(mark) for mark in ('"finding"', "<nav", "<img", 'id="controls"', "<table")]
    assert order == sorted(order)
    assert all(f'id="{name}"' in page for name in re.findall('href="#(.*?)"', page))
    assert ODD.replace("$", r"\$") in texts(rare.figure("confusion"))
    compile_tables(rare.folder.glob("tables/*.tex"), tmp_path)
    (shown,) = open_in_browser(rare.folder / "report.html")
    assert ODD in shown and "q.frozen" not in shown and "nan" not in shown.split()


def test_regression_says_nothing_of_accuracy_and_less_error_wins(tmp_path):
    records = noisy_runs(tmp_path, {"q": 2, "mlp": 1, "mean": 0.5}, shares=None, score="rmse")
    results = tabulate(tmp_path, settings_of(["q", "mlp"], {"q": ["mean"]}, "regress"), records)
    page = finish(tmp_path, records)
    assert results.finding.startswith(
        f"q had the lowest test RMSE ({mean(results, 'q', 'rmse'):.1f})."
    )
    assert "significantly better than the training mean" in page and "q beat the MLP" in page
    assert not re.search(r"\b(accuracy|classes)\b(?!:)", page, re.I)
    figures = {path.stem for path in tmp_path.glob("figures/*.png")}
    assert figures == {"scores", "predictions", "learning_curves"}


def test_data_sets_are_compared_by_rank(tmp_path):
    datasets = {f"set{n}": {"kind": "digits", "features": n} for n in range(2, 10)}
    skills, records = {"a": 2, "b": 0.6, "c": 0.5}, []
    for name in datasets:
        records += noisy_runs(tmp_path, skills, 1, 97, run={"dataset": name}, pool=None)
    settings = settings_of(skills, quantum=["b"], dataset=[*datasets]) | {"datasets": datasets}
    results = tabulate(tmp_path, settings, records)
    scores = results.runs.query("metric == 'test_accuracy'").pivot_table(
        "value", "dataset", "model"
    )
    ranks = Ranks(Standing(results))
    assert ranks.means.to_dict() == scores.rank(axis=1, ascending=False).mean().to_dict()
    assert ranks.tests["p_holm"][0] == pytest.approx(3 * 2 / 2**8)  # a wins all eight
    assert f"p = {stats.friedmanchisquare(*scores.to_numpy().T).pvalue:.3f}" in sentences(
        results, "ranks"
    )
    assert re.match(
        r"Over 8 data sets, a had .*1.00 among 3 .* b, had .* was significant", results.finding
    )
    line = results.figure("score_by_features").axes[0].lines[0]
    assert line.get_xydata() == pytest.approx(np.column_stack([range(2, 10), 100 * scores["a"]]))


def test_an_overview_does_not_crown_a_circuit_that_lost(tmp_path):
    study(tmp_path / "one", {"q": 1, "no_circuit": 2}, {"q": ["no_circuit"]})
    (folder := tmp_path / "all").mkdir()
    own = {"kind": "overview", "studies": ["one"], "trainability": None}
    (folder / "settings.json").write_text(json.dumps({"study": own}))
    results = load_results(folder)
    assert results.finding.startswith("In the study “one”, the model without a circuit, a control,")
    assert [row[0] for row in table(results, "overview").rows] == ["q", "Best control"]


def plain_study(folder, settings, values, size=None, **sections):
    """`values` has, for each model, the metrics of each seed."""
    records = []
    for model, seeds in values.items():
        for seed, metrics in enumerate(seeds):
            run = {"model": model, "seed": seed, **(size or {"qubits": 4, "layers": 1})}
            records.append(folder / f"{model}{seed}.json")
            write_record(records[-1], run, {"metrics": metrics, **sections})
    return tabulate(folder, settings, records)


@pytest.mark.parametrize(
    ("metric", "a", "b", "sentence"),
    [
        ("meyer_wallach", [0.6, 0.61], [0.2, 0.21], "a led b at 1 of 1 size, by 0.4."),
        ("meyer_wallach", [0.2, 0.21], [0.6, 0.61], "b had the highest Meyer-Wallach"),
        ("expressibility_kl", [0.2, 0.21], [0.6, 0.61], "for b. The difference of 0.400 was sig"),
        ("effective_volume", [9, 9], [6, 6], "(6.0), against 9.0 for a. Neither varied by seed."),
        (
            "mutual_information_d1",
            [1e-17, 2e-17],
            [0, 0],
            "no significant difference between a and b",
        ),
        ("fisher_ratio", [1], [2], "could not be tested with one seed"),
    ],
)
def test_a_grids_answers_fall_either_way(tmp_path, metric, a, b, sentence):
    values = {name: [{metric: value} for value in own] for name, own in {"a": a, "b": b}.items()}
    results = plain_study(tmp_path, {"study": {"kind": "metrics", "circuits": ["a", "b"]}}, values)
    assert sentence in results.finding + sentences(results, "metrics")
    assert results.comparisons["p"].tolist() == pytest.approx(
        results.comparisons["welch_p"].tolist(), nan_ok=True
    )


def test_a_manifold_headline_counts_the_control(tmp_path):
    errors = {
        "quantum": [0.02, 0.021, 0.023],
        "isomap": [0.1] * 3,
        "dijkstra": [0.01, 0.0112, 0.012],
    }
    values = {name: [{"distance_error": value} for value in own] for name, own in errors.items()}
    settings = {"study": {"kind": "manifold", "methods": ["quantum", "isomap"]}}
    settings["controls"] = {"quantum": ["dijkstra"]}
    results = plain_study(tmp_path, settings, values, {"dataset": "roll"}, notes=[])
    assert results.finding.startswith(
        "On the cloud “roll”, the tuned Dijkstra's algorithm, a control, had the lowest mean "
        "distance error (1.11 %), against 2.13 % for the quantum method. The difference of 1.03 "
        "percentage points was significant"
    )


@pytest.mark.parametrize(
    ("wide", "trend"),
    [
        (1 / 16, r"fell by a factor of 16.0 .* factor of 2 is expected .* The observed fall was"),
        (1 / 2, r"fell by a factor of 2.00 .* factor of 2 is expected .* No observed fall was"),
        (1, "did not change significantly"),
        (3, "rose by a factor of 3.00 "),
    ],
)
def test_a_trainability_headline_states_the_trend(tmp_path, wide, trend):
    records, metric = [tmp_path / "4.json", tmp_path / "8.json"], "loss_gradient_variance"
    for path, qubits, value in zip(records, (4, 8), (1, wide), strict=True):
        draws = (value * np.random.default_rng(qubits).normal(1, 0.05, 200)).tolist()
        run = {"model": "a", "seed": 1, "qubits": qubits, "layers": 1}
        write_record(path, run, {"metrics": {metric: value}, "draws": {metric: draws}})
    results = tabulate(tmp_path, {"study": {"kind": "trainability", "circuits": ["a"]}}, records)
    audits = [{"model": "a", "qubits": n, "layers": 1, "outputs": [{}] * n} for n in (4, 8)]
    write_audit_entries(tmp_path / "audit.json", audits)
    assert re.match(f"From 4 to 8 qubits, with 1 layer, .* gradient {trend}", results.finding)


def test_a_matplotlibrc_is_obeyed_whole_and_leaves_no_trace(rare, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = ["font.size: 11", "savefig.dpi: 40", "figure.figsize: 9, 5", "axes.spines.top: True"]
    lines += ["axes.prop_cycle: cycler('color', ['red', 'blue'])", "lines.linewidth: 3"]
    (tmp_path / "matplotlibrc").write_text("\n".join(lines))
    before = mpl.rcParams.copy()
    (panel,) = rare.figure("roc", ["roc.png"]).axes
    assert Image.open("roc.png").size == (360, 200)
    assert (panel.xaxis.label.get_size(), panel.spines["top"].get_visible()) == (11, True)
    assert (panel.lines[0].get_color(), panel.lines[0].get_linewidth()) == ("red", 3)
    (tmp_path / "matplotlibrc").unlink()
    assert rare.figure("roc").get_figwidth() == COLUMN_INCHES
    assert dict.items(mpl.rcParams) == dict.items(before)


@pytest.mark.parametrize("high", [1.2, 3, 9, 150, 1e5])
def test_a_log_axis_has_several_ticks(high):
    def draw():
        figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 2)
        panel.plot([1.1, high])
        plain_log_axis(panel.yaxis)
        return figure

    (panel,) = make_figure(draw).axes
    low, high = panel.get_ylim()
    assert 2 <= sum(low <= tick <= high for tick in panel.get_yticks()) <= 10


def test_text_stays_text_in_latex():
    assert (
        r"50\%\_a\&b $<$\textbackslash{}x\{\} \\"
        in Table("", ["a"], [[r"50%_a&b <\x{}"]], 1).latex()
    )


def test_a_long_and_wide_table_fits_two_columns(tmp_path):
    rows = [["*Dilated QCNN without entanglement", *["[10.0, 20.0]"] * 6]] * 99
    (tmp_path / "long.tex").write_text(Table("", ["A heading of five words"] * 7, rows, 1).latex())
    compile_tables([tmp_path / "long.tex"], tmp_path)


def test_mistakes_in_a_notebook_are_named(rare):
    with pytest.raises(QStudyError, match=f"name one of its folders: .*{rare.folder.name}"):
        load_results(rare.folder.parent)
    with pytest.raises(QStudyError, match="did you mean 'accuracy'"):
        rare.figure("acuracy")
    assert rare.figure("test_roc_auc")._repr_png_().startswith(b"\x89PNG")


def test_a_column_that_is_not_known_stays_a_setting(tmp_path):
    records = [path for n in (1, 2) for path in noisy_runs(tmp_path, {"a": n}, run={"new": n})]
    results = tabulate(tmp_path, settings_of(["a"]), records)
    assert results.summary.query("metric == 'test_accuracy'")["new"].tolist() == [1, 2]
    reporting.write_table(tmp_path, "accuracy")
    assert "Model & New &" in (tmp_path / "tables/accuracy.tex").read_text()


def test_an_audit_of_an_unknown_format_is_refused(tmp_path):
    (tmp_path / "audit.json").write_text('{"format_version": 99, "circuits": []}')
    with pytest.raises(QStudyError, match="format version 1, got 99"):
        audit_table(Results(tmp_path))


def device_study(folder, task, tests):
    """`tests` has the test section of each seed."""
    records, exact = [], np.linspace(-1, 1, 4)
    for seed, test in enumerate(tests):
        output = {"output": "Z(0)", "effective_volume": 1, "predicted_fidelity": 1}
        job = {"backend": "fake_fez", "job_id": None, "rows": 4, "depth": 9, "two_qubit_gates": 2}
        sections = {
            **{
                "metrics": {"device_accuracy" if task == "classify" else "device_mae": 0.9},
                "test": test,
            },
            "outputs": [
                output | {"readout_fidelity": 1, "exact": x, "measured": 0.9 * x} for x in exact
            ],
            "jobs": [job | {"layout": "[0]", "estimate_seconds": 1, "usage_seconds": None}],
        }
        if task == "classify":
            sections["classes"] = ["ant", "bee"]
        records.append(folder / f"{seed}.json")
        run = {"model": "qcnn", "seed": seed, "qubits": 2, "layers": 1}
        write_record(records[-1], run, sections)
    own = {
        "kind": "hardware",
        "study": "trained",
        "models": ["qcnn"],
        "seeds": [*range(len(tests))],
    }
    return tabulate(folder, {"study": own, "task": task}, records), records


def test_a_row_that_seeds_share_counts_once_on_a_device(tmp_path):
    labels = [0] * 5 + [1] * 5
    test = {"row": [*range(10)], "label": labels, "simulator_prediction": labels}
    results, _ = device_study(
        tmp_path, "classify", [test | {"device_prediction": [0] * 6 + [1] * 4}] * 3
    )
    reporting.fit_outputs(tmp_path)
    low = stats.ttest_1samp([1] * 9 + [0], 0).confidence_interval().low
    assert results.summary["ci_low"].tolist() == pytest.approx([low])
    low, high = stats.binomtest(9, 10).proportion_ci()
    assert (
        f"27 of 30 test rows (90 %; 95 % CI {100 * low:.0f} to {100 * high:.0f} %)"
        in results.finding
    )
    assert table(results, "agreement_by_class").rows == [["QCNN", "bee", "15", "3"]]


def test_a_regression_on_a_device(tmp_path):
    test = {"row": [0, 1], "target": [1, 2], "simulator_prediction": [2, 3]}
    results, records = device_study(tmp_path, "regress", [test | {"device_prediction": [3, 4]}])
    assert results.summary["ci_low"].isna().all()  # both rows are off by the same
    assert "accuracy" not in finish(tmp_path, records).lower()
    prices = pd.DataFrame(
        {"target": [0], "simulator_prediction": 48_211, "device_prediction": 51_000}
    )
    assert error_texts(prices) == ["48,211", "51,000", "2,789"]
    assert (
        "an RMSE of 2.00 over 2 test rows, against 1.00 in the exact simulation" in results.finding
    )


def test_a_model_without_validation_rows_has_learning_curves(tmp_path):
    (path,) = noisy_runs(tmp_path, {"a": 1}, seeds=1)
    record = json.loads(path.read_text())
    record["history"]["train_accuracy"] = record["history"].pop("validation_accuracy")
    path.write_text(json.dumps(record))
    figure = tabulate(tmp_path, settings_of(["a"]), [path]).figure("learning_curves")
    assert figure.axes[1].get_ylabel() == "Training accuracy (%)"


def test_the_methods_name_the_data_as_it_was_set():
    encoder = {"encoder": "microsoft/resnet-50", "bfloat16": False}
    photos = {"kind": "images", "path": "private/photos", "credit": None, **encoder}
    text = data_sentences({"datasets": {"a": photos, "b": {"kind": "two_curves", "features": 3}}})
    assert text.startswith("Data: photos; two curves (features 3,")
    assert "pooled vector in the frozen microsoft/resnet-50" in text
    copy = {"kind": "cifar10", "checksums": {"cifar-10-python.tar.gz": "0" * 64}}
    assert data_sentences({"dataset": copy}).endswith(
        "a copy that was not checked against the official file."
    )
    assert "copy" not in data_sentences({"dataset": {"kind": "cifar10", "checksums": {}}})


def test_the_report_finds_the_class_that_the_runs_were_scored_on(tmp_path):
    """The test rows alone, of which 45 % are of that class, would not name it."""
    labels = np.repeat([0, 1], [45, 55])
    outputs = np.eye(2)[labels] + np.random.default_rng(0).normal(size=(3, 100, 2))

    def scored(positive, labels, outputs):
        folder, rows = tmp_path / str(positive), np.arange(100)
        records = [
            write_run(
                folder,
                {"model": "a", "seed": seed},
                rows,
                labels,
                own,
                None,
                "pr_auc",
                positive=positive,
            )
            for seed, own in enumerate(outputs)
        ]
        results = tabulate(folder, settings_of(["a"]), records)
        assert majority_scores(Standing(results), None).scores["pr_auc"] == pytest.approx(0.45)
        return results.summary.set_index("metric").loc["test_pr_auc", ["ci_low", "ci_high"]]

    assert [*scored(0, labels, outputs)] == pytest.approx(
        [*scored(1, 1 - labels, outputs[..., ::-1])]
    )
