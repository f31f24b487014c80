"""What a report's methods and findings say, as a reviewer would check it."""

import json
from itertools import product

import numpy as np
import pytest
from made_studies import TRAINING, noisy_runs, settings_of, tabulate, write_run
from qstudy.report.collecting import read_run
from qstudy.report.tables import Scale
from qstudy.studies.contents import contents_of
from qstudy.studies.supervised.report.data_wording import data_sentences, target_sentences
from scipy import stats

NOISE = {"exact": 0, "many": 0.01, "few": 2}


def methods(folder, settings, records):
    results = tabulate(folder, settings, records)
    return " ".join(results.part("METHODS")(results, [*map(read_run, records)]))


def changed(path, change):
    record = json.loads(path.read_text())
    change(record)
    path.write_text(json.dumps(record))


def test_round_off_does_not_decide_a_last_digit():
    scale = Scale("test_accuracy", "Accuracy", 1, is_share=True)
    for mean in np.arange(5, 10_000, 10) / 10_000:
        assert len({scale.number(mean + error) for error in (-3e-16, 0, 3e-16)}) == 1


def test_generated_sets_share_their_credit():
    kinds = ["linearly_separable", "two_curves"]
    datasets = {f"{kind}{n}": {"kind": kind, "features": n} for kind in kinds for n in (2, 3, 4)}
    text = data_sentences({"datasets": datasets})
    assert text.count("Bowles") == 1 and text.count("features 2, 3 and 4; rows 300") == 2
    datasets["new"] = {"kind": "two_curves", "features": 5, "seed": 1}
    published, new = data_sentences({"datasets": datasets}).split("(2024); ")
    assert "the published rows" in published and "features 5" not in published
    assert new.startswith("two curves (features 5,") and "a new draw" in new


@pytest.mark.parametrize("known", [[], ["holiday"]])
def test_a_forecast_names_the_columns_of_the_same_row(known):
    settings = {"dataset": {"kind": "table", "label": "heat", "lags": 4, "known_ahead": known}}
    text = " ".join(target_sentences(settings))
    assert "the column 'heat'" in text and "one step ahead" in text
    assert ("saw only 'holiday', taken as known in advance" in text) == bool(known)


def test_the_methods_name_each_circuit_and_search(tmp_path):
    records = noisy_runs(tmp_path, {"mine": 1, "kernel": 1, "forest": 1}, positive=0)
    changed(records[0], lambda record: record["metrics"].update(circuit_weights=3))
    settings = settings_of(["mine", "kernel", "forest"], quantum=["mine", "kernel"])
    settings["circuits"] = {
        "mine": {"file": "private/ring.py", "head": "linear", "start": {"scale": "ones"}},
        "map": {"builtin": "iqp", "entanglement": "full", "readout": "xyz"},
    }
    settings["models"] = {
        "kernel": {"kernel": "fidelity", "circuit": "map", "settings": {"C": [1, 5]}},
        "forest": {"settings": {"max_depth": [3, None]}},
    }
    text = methods(tmp_path, settings, records)
    for phrase in [
        "(from ring.py), then a linear layer",
        "(qstudy's iqp, with entanglement full), with C 1 or 5; bandwidth 0.1, 0.2, 0.5 or 1.",
        "max_depth 3 or None",
        "started from N(0, 1)",
        "the weights “scale” started at one",
        "the positive class was “class 0”",
        "covers 3 comparisons between the listed models.",
    ]:
        assert phrase in text
    assert "Training stopped" not in text  # its patience is no shorter than its epochs
    settings["study"]["training"] = TRAINING | {"patience": 2}
    assert "Training stopped after 2 epochs" in methods(tmp_path, settings, records)


def test_weights_and_choices_of_a_search_over_estimators(tmp_path):
    records = noisy_runs(tmp_path, {"linear": 1, "all_columns": 1}, seeds=2)
    for path, best in zip(records[2:], ["svm", "forest"], strict=True):
        tries = [{"estimator": "svm", "C": 1}, {"estimator": "forest"}]
        tries = [own | {"chosen": own["estimator"] == best} for own in tries]
        changed(path, lambda record, tries=tries: record.update(tuning=tries))
    changed(records[3], lambda record: record["metrics"].pop("weights"))
    results = tabulate(tmp_path, settings_of(["linear", "all_columns"]), records)
    tables = results.parts("TABLES")
    assert [row[1] for row in tables["accuracy"](results).rows] == ["9", "\N{EN DASH}"]
    assert ["Classical on all columns", "C", "1 (1)"] in tables["choices"](results).rows


@pytest.fixture
def under_noise(tmp_path):
    """One training, tested with errors of three sizes."""
    targets, records = np.linspace(0, 10, 200), []
    for seed, (place, name) in product(range(5), enumerate(NOISE)):
        errors = np.random.default_rng(seed).normal(size=(3, 200))
        outputs = targets + errors[0] + NOISE[name] * errors[place]
        run, rows = {"model": "q", "seed": seed, "test_under": name}, np.arange(200) + 200 * seed
        records.append(write_run(tmp_path, run, rows, targets, outputs[:, None], 1000, "rmse"))
    settings = settings_of(
        ["q"], None, "regress", ["q"], train_under=["exact"], test_under=[*NOISE]
    )
    conditions = {"exact": {"shots": None}, "many": {"shots": 4096}, "few": {"shots": 16}}
    return settings | {"conditions": conditions, "curves": {}}, records


def test_the_finding_says_what_noise_does(under_noise, tmp_path):
    results = tabulate(tmp_path, *under_noise)
    assert "; tested without noise)" in results.finding
    assert "Tested under “few”, the worst of 2 other conditions, q worsened" in results.finding
    assert "was significant (" in results.finding

    scores = results.runs.query("metric == 'test_rmse'").groupby("test_under")["value"]
    gaps = scores.get_group("few").to_numpy() - scores.get_group("exact").to_numpy()
    half = stats.t.ppf(1 - 0.05 / 4, 4) * np.sqrt(gaps.var(ddof=1) * (1 / 5 + 200 / 800))
    _, few = results.parts("TABLES")["testing_effects"](results).rows
    assert few[3:5] == [
        f"{gaps.mean():.3f}",
        f"[{gaps.mean() - half:.3f}, {gaps.mean() + half:.3f}]",
    ]


def test_a_report_holds_only_what_applies_to_its_conditions(under_noise, tmp_path):
    settings, records = under_noise
    text = methods(tmp_path, settings, records)
    assert "“many” has 4,096 shots" in text
    assert not any(word in text for word in ("Channels", "device", "parameter shifts"))
    tables = contents_of("regress").tables(settings)
    assert "testing_effects" in tables and "training_effects" not in tables
    results = tabulate(tmp_path, settings, records)
    assert "Tested under" not in results.parts("TABLES")["choices"](results).header

    settings["study"]["train_under"] = ["exact", "few"]
    settings["model_kinds"]["q"]["kind"] = "circuit"
    assert "parameter shifts" in methods(tmp_path, settings, records)
    assert "training_effects" in contents_of("regress").tables(settings)
