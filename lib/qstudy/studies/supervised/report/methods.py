"""The methods of a classify or a regress study, from its settings and its runs' records."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from qstudy.config.choices import Choices, listed
from qstudy.config.training import SMALL_START
from qstudy.core.wording import counted, listing
from qstudy.report import Record, Settings
from qstudy.report.conditions import condition_phrases
from qstudy.report.phrases import seeds_sentence
from qstudy.report.results import Results, at
from qstudy.studies.supervised.report.classes import positive_sentence
from qstudy.studies.supervised.report.data_wording import (
    data_sentences,
    feature_sentence,
    target_sentences,
)
from qstudy.studies.supervised.report.model_wording import model_lines
from qstudy.studies.supervised.report.standing import Standing

_STARTS = {
    "normal": "from N(0, 1)",
    "uniform": "from U[0, 2π)",
    "unit": "from U[0, 1)",
    "small": f"from N(0, {SMALL_START}²)",
    "scaled": "from N(0, 1 / n²), for a last axis of length n",
    "ones": "at one",
}
_TESTS = {
    "resampled": "The {repeats} split the same {unit}, so they are not independent. "
    "Intervals and tests use the corrected resampled t-test (Nadeau and Bengio 2003), which "
    "allows for that.",
    "fixed": "The seeds share their test {unit}, so intervals and tests add the variance that "
    "the choice of those causes to the variance over seeds (Obuchowski and Rockette 1995; "
    "Hillis 2007).",
}
_CHANNELS = ("depolarizing", "amplitude_damping", "phase_damping")
_OPTIMISERS = {
    "spsa": "SPSA (Spall 1998)",
    "qng": "the quantum natural gradient (Stokes et al. 2020) with the full noiseless metric",
    "adam": "Adam",
}


def methods(results: Results, records: Sequence[Record]) -> list[str]:
    standing, runs = Standing(results), [record for record in records if "rows" in record]
    runs = [run for run in runs if run["run"].get("test_under") == standing.given.get("test_under")]
    fed = [run for run in runs if run["run"]["model"] in (standing.quantum or results.listed)]
    paragraphs = [
        [
            data_sentences(results.settings),
            *target_sentences(results.settings),
            positive_sentence(results),
            *_splits(results.study, runs),
            *_inputs(results.study, fed),
        ],
        ["\n".join(model_lines(results, runs))],
        _training(standing, runs),
        _circuits(results, runs),
        _tests(results),
    ]
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def _span(counts: Iterable[int]) -> str:
    least, *_, most = sorted([*counts] * 2)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _splits(study: Settings, runs: Sequence[Record]) -> Iterable[str]:
    yield from dict.fromkeys(run["split"]["description"] for run in runs if "split" in run)
    sizes = {part: _span(run["rows"][part] for run in runs) for part in runs[0]["rows"]}
    parts = listing(
        f"{size} {part.replace('train', 'training')}" for part, size in sizes.items() if size != "0"
    )
    yield seeds_sentence(study["seeds"])
    repeat = "seed and fold" if study["split"].get("folds") else "seed"
    yield f"Each {repeat} had {parts} rows, which all models shared."
    if classes := study["split"]["classes"]:
        yield f"The classes were {listing(map(str, classes))}."
    if study["split"]["limits"].get("even_classes"):
        yield "Limits on the rows took as equal a number from each class as they could."


def _inputs(study: Settings, runs: Sequence[Record]) -> Iterable[str]:
    front_end = study["front_end"]
    where = " on a GPU" if any(run["settings"].get("device") == "cuda" for run in runs) else ""
    if front_end == "pretrained":
        yield (
            "For each seed, a CNN (3 x 3 convolutions of 16 and 32 filters, then 64 dense units) "
            f"was trained{where} on the training rows {_by_adam(study, study['pretraining'])} Its "
            "64 activations were the columns, so the features had learnt the labels before any "
            "other model saw them."
        )
    if front_end in ("none", "pretrained", None):
        yield feature_sentence(study["features"], runs)
        return
    network = (
        "A CNN (3 x 3 convolutions of 16 and 32 filters, each with ReLU and max-pooling, then a "
        "linear layer and tanh)"
        if front_end == "joint"
        else f"The module in {front_end['file']}"
    )
    rate = _value(study["training"]["front_end_learning_rate"] or "0.001 x min(1, 1024 / pixels)")
    yield (
        f"{network} made the features. It was trained{where} with each model, from one start per "
        f"seed, at a rate of {rate}."
    )


def _value(value: Any) -> str:
    if isinstance(value, list):
        *first, last = map(_value, value)
        return f"{', '.join(first)} or {last}" if first else last
    return f"{value:g}" if isinstance(value, float) else str(value).lower().replace("_", " ")


def _keys(own: Choices) -> str:
    return ", ".join(f"{_value(key)} {_value(value)}" for key, value in own.items())


def _by_adam(study: Settings, training: Choices) -> str:
    text = {key: _value(value) for key, value in training.items()}
    usual = "squared error" if study["kind"] == "regress" else "cross-entropy"
    clauses = [
        f"by Adam on the {text['loss'] if training.get('loss') else usual} loss",
        f"in batches of {text['batch_size']}",
        f"at a learning rate of {text['learning_rate']}",
    ]
    penalties = {
        k: training[k] for k in ("weight_decay", "kernel_penalty", "dropout") if training[k]
    }
    if penalties:
        clauses.append(f"with {_keys(penalties)}")
    sentence = f"{', '.join(clauses)}, for at most {text['epochs']} epochs"
    if training.get("epoch_steps"):
        sentence += f" of {text['epoch_steps']} batches, drawn with replacement"
    if training.get("convergence"):
        sentence += (
            f". Training stopped when the mean loss of {text['convergence']} steps was within half "
            "a standard error of that of the same number before, and kept the last weights."
        )
    elif np.min(training["patience"]) >= np.max(training["epochs"]):
        sentence += f". The epoch with the best validation {text['monitor']} was kept."
    else:
        sentence += (
            f". Training stopped after {text['patience']} epochs without a better validation "
            f"{text['monitor']}, and kept the best."
        )
    if training["plateau"]:
        sentence += (
            f" Rates halved after {text['plateau']} epochs without a better validation "
            f"{text['plateau_monitor']}."
        )
    return sentence


def _training(standing: Standing, runs: Sequence[Record]) -> Iterable[str]:
    results, study = standing.results, standing.results.study
    if any(run.get("history") for run in runs):
        yield f"Models with epochs were trained {_by_adam(study, study['training'])}"
    for section in ("circuits", "models"):
        for model, own in results.settings.get(section, {}).items():
            if own.get("features"):
                yield f"The features of {results.phrase(model)} differed: {_keys(own['features'])}."
    for model, own in study["overrides"].items():
        yield f"For {results.phrase(model)}: {_keys(own)}."
    used = dict.fromkeys(run.get("score", standing.score) for run in runs)
    scores = (standing.scale_of(name).name for name in used)
    yield f"The validation score was the {' or the '.join(scores)}."
    if any(run.get("class_weights") == "balanced" for run in runs):
        yield "In training, each class was given the same total weight."
    if unfinished := sum(run.get("has_converged") is False for run in runs):
        yield f"In {counted(unfinished, 'run')}, the tested model had not converged."
    tries = [len(run.get("tuning") or [None]) for run in runs]
    if max(tries) == 1:
        yield "Nothing was tuned, and each model was tested once."
        return
    folds = study.get("tuning", {}).get("folds")
    judge = (
        f"{folds}-fold cross-validation on the training rows" if folds else "the validation rows"
    )
    yield (
        f"In each run a model tried {_span(tries)} settings. Only the best, as judged by {judge}, "
        "was tested."
    )
    if folds:
        length = "" if study["training"].get("convergence") else ", for the mean of its best epochs"
        yield f"It was first trained anew on all training rows{length}."
    if study.get("tuning", {}).get("once"):
        yield "Only the first seed searched, and the others trained the setting that it chose."


def _start(start: Any) -> str:
    starts = start if isinstance(start, list) else [start]
    return " or ".join(_STARTS.get(own, f"at {_value(own)}") for own in starts)


def _own_start(start: Any) -> str:
    if not isinstance(start, dict):
        return f"they started {_start(start)}"
    return listing(f"the weights “{name}” started {_start(own)}" for name, own in start.items())


def _noise(settings: Settings) -> Iterable[str]:
    """Only what applies to the study's conditions."""
    study, conditions, curves = settings["study"], settings["conditions"], settings["curves"]
    yield f"Of the conditions, {condition_phrases(settings)}."
    for key, verb in [("train_under", "trained"), ("test_under", "tested")]:
        if names := study.get(key):
            yield f"Circuits were {verb} under {listing(f'“{name}”' for name in names)}."
    if any(own.get(channel) for own in conditions.values() for channel in _CHANNELS):
        yield (
            "Channels followed each two-qubit gate on both wires, and each run of one-qubit gates."
        )
    if any(own.get("depolarizing") for own in conditions.values()):
        yield "Depolarizing of p applied each of X, Y and Z with probability p / 3."
    if any(own.get("device") for own in conditions.values()):
        yield "For a device, the circuit was transpiled, and idle qubits did not decay."
    if any(own.get("shots") for own in conditions.values()):
        yield "Shots were drawn for each row and basis."
    trained = [
        point
        for name in study.get("train_under", [])
        for point in (curves[name]["values"] if name in curves else [name])
    ]
    has_shots = any(conditions.get(point, {}).get("shots") for point in trained)
    has_weights = any(own["kind"] == "circuit" for own in settings["model_kinds"].values())
    if has_shots and has_weights and study["training"].get("circuit_optimiser") != "spsa":
        yield "Gradients under shots were parameter shifts, with shots of their own."


def _sizes(study: Settings, noun: str) -> str:
    values = study[f"{noun}s"]
    return counted(values[0], noun) if len(values) == 1 else f"{_value(values)} {noun}s"


def _circuits(results: Results, runs: Sequence[Record]) -> Iterable[str]:
    study, training = results.study, results.study["training"]
    if not (quantum := Standing(results).quantum):
        return
    qubits = "as many qubits as columns" if study["qubits"] == "columns" else _sizes(study, "qubit")
    yield f"Circuits had {qubits} and {_sizes(study, 'layer')}."
    if any(run["metrics"].get("circuit_weights") for run in runs):
        rate = _value(training["circuit_learning_rate"] or training["learning_rate"])
        yield (
            f"Circuit weights started {_start(training['circuit_start'])}, and had a learning rate "
            f"of {rate}."
        )
    if (chosen := training.get("circuit_optimiser", "adam")) != "adam":
        tried = [_OPTIMISERS[own] for own in (chosen if isinstance(chosen, list) else [chosen])]
        yield f"Their optimiser was {' or '.join(tried)}."
    for name, circuit in results.settings["circuits"].items():
        if circuit.get("start") is not None:
            yield f"In {results.phrase(name)}, {_own_start(circuit['start'])}."
        if circuit.get("settings"):
            first = "; its audit and drawing show the first" if listed(circuit["settings"]) else ""
            yield f"{results.subject(name)} had {_keys(circuit['settings'])}{first}."
    simulator = f"PennyLane's {study['simulator']}"
    if study["simulator"] == "qstudy":
        used = {
            run["settings"].get("precision", study["precision"])
            for run in runs
            if run["run"]["model"] in quantum
        }
        simulator = f"qstudy's simulator in {listing(sorted(used or [study['precision']]))}"
    if results.settings.get("conditions"):
        yield f"Circuits were simulated on {simulator}."
        yield from _noise(results.settings)
    else:
        yield f"Circuits were simulated exactly, without noise or shots, on {simulator}."
    yield "Nothing ran on quantum hardware."
    if results.summary["metric"].str.endswith("_start").any():
        rows = min(study["measured_rows"], *(run["rows"]["test"] for run in runs))
        yield f"Entanglement was measured on {counted(rows, 'random test row')}."


def _tests(results: Results) -> Iterable[str]:
    designs = results.details.groupby(["test_rows", "unit"], sort=False)
    for (test_rows, unit), runs in designs:
        repeats = listing(f"{name}s" for name in results.repeats)
        text = _TESTS[test_rows].format(repeats=repeats, unit=unit.replace("blocks", "time blocks"))
        yield f"For {listing(runs['dataset'].unique())}: {text}" if len(designs) > 1 else text
    if results.runs.groupby(results.repeats).ngroups == 1:
        yield "With one seed only the test rows vary, so the randomness of training is not covered."
    yield "A difference was called significant if its two-sided, Holm-corrected p was below 0.05."
    standing = Standing(results)
    conditions = {key: own for key, own in standing.given.items() if key.endswith("_under")}
    tests = at(results.comparisons, metric=standing.scale.metric, **conditions).dropna(subset="p")
    families = [
        f"{counted(count, 'comparison')} {kind}"
        for is_control, kind in [(False, "between the listed models"), (True, "with controls")]
        if (count := len(at(tests, control=is_control)))
    ]
    if families:
        yield (
            f"The correction covers {' and, separately, '.join(families)}"
            f"{', under each condition' if conditions else ''}. The intervals of differences are "
            "widened to match."
        )
    if "dataset" in results.swept:
        yield (
            "Across data sets, models were ranked, and each pair was compared by "
            "Holm-corrected Wilcoxon signed-rank tests (Demšar 2006)."
        )


METHODS = methods
