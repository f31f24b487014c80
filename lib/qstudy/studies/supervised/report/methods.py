"""The methods paragraph of a classify study, from its settings and its runs' records."""

from collections.abc import Mapping, Sequence
from typing import Any

from qstudy.config.choices import Choices, candidate_count
from qstudy.config.classify import Classify
from qstudy.config.data_forms import Dataset
from qstudy.config.datasets import Eeg, parse_dataset
from qstudy.core.wording import counted, listing
from qstudy.studies.supervised.report.data_wording import data_sentence, feature_sentence

Runs = Sequence[Mapping[str, Any]]

_CONTROLS = {
    "no_entanglement": "the circuit without its entangling gates (no_entanglement)",
    "frozen": "the circuit frozen at random weights (frozen)",
    "no_circuit": "the model without its circuit (no_circuit)",
    "logistic": "logistic regression on the same angles (logistic)",
    "svm": "an RBF SVM on the same angles (svm)",
}


def methods(settings: Mapping[str, Any], runs: Runs) -> str:
    study, dataset = Classify(**settings["study"]), parse_dataset(settings["dataset"])
    trained = [run for run in runs if "rows" in run]
    sentences = [
        data_sentence(dataset),
        _split_sentence(study, dataset, trained),
        _front_end_sentence(study, trained),
        feature_sentence(study.features, dataset, trained) * (study.front_end != "joint"),
        f"Models were trained {_training_clause(study.training, study.front_end == 'joint')}",
        *(f"For {model}: {_overrides(own)}." for model, own in study.overrides.items()),
        _tuning_sentence(candidate_count(study.training)),
    ]
    if settings["circuits"]:
        sentences += _circuit_sentences(study, settings["controls"], trained)
    return " ".join(filter(None, sentences))


def _split_sentence(study: Classify, dataset: Dataset, runs: Runs) -> str:
    def size(part: str) -> str:
        counts = sorted({run["rows"][part] for run in runs})
        return f"{counts[0]:,}" + f" to {counts[-1]:,}" * (len(counts) > 1)

    split = study.split
    official = {
        "test": "Test rows came from the official held-out set.",
        "validation": "Validation rows came from the official held-out set, and test rows from "
        "the official training set.",
        "both": "Validation and test rows came from halves of the official held-out set.",
    }[split.held_out]
    how = "split by subject" if isinstance(dataset, Eeg) else "stratified split"
    if getattr(dataset, "group", None) is not None:
        how = "split of whole groups"
    is_marked = any(run.get("has_own_split") for run in runs)
    return (
        f"Each seed ({', '.join(map(str, study.seeds))}) drew a {how} into {size('train')} "
        f"training, {size('validation')} validation and {size('test')} test rows, which all models "
        "of that seed share, with the batch order."
        + f" {official}" * dataset.has_held_out_rows
        + " The parts that the data mark were kept; any other came from their training rows."
        * is_marked
        + f" The classes were {listing(map(str, split.classes or ['']))}." * bool(split.classes)
        + " Row limits sampled evenly across classes." * any(vars(split.limits).values())
    )


def _front_end_sentence(study: Classify, runs: Runs) -> str:
    on_gpu = " on a GPU" * any(run["settings"].get("device") == "cuda" for run in runs)
    if study.front_end == "joint":
        return (
            "A CNN (3 x 3 convolutions of 16 and 32 filters, each with ReLU and max-pooling, then "
            f"a linear layer and tanh) made the features. It was trained{on_gpu} with each model, "
            "from one start per seed."
        )
    if study.front_end == "pretrained":
        return (
            "For each seed, a CNN (3 x 3 convolutions of 16 and 32 filters, then 64 dense units) "
            f"was trained{on_gpu} on the training rows {_training_clause(study.pretraining, False)}"
            " Its 64 activations were the columns, so the features had learnt the labels before any"
            " other model saw them."
        )
    return ""


def _value(value: Any) -> str:
    if isinstance(value, list):
        return " or ".join(map(_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _overrides(own: Choices) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {_value(value)}" for key, value in own.items())


def _training_clause(training: Choices, has_front_end: bool) -> str:
    text = {key: _value(value) for key, value in training.items()}
    cnn_rate = text["front_end_learning_rate"].replace("none", "0.001 x min(1, 1024 / pixels)")
    penalties = {
        k: training[k] for k in ("weight_decay", "kernel_penalty", "dropout") if training[k]
    }
    return (
        f"by Adam on the cross-entropy, in batches of {text['batch_size']}, at a rate of "
        f"{text['learning_rate']}"
        + f" ({cnn_rate} for the CNN)" * has_front_end
        + f", with {_overrides(penalties)}" * bool(penalties)
        + f", for at most {text['epochs']} epochs, stopping after {text['patience']} without a "
        f"better validation {text['monitor']} and keeping the best."
        + (
            f" Rates halved after {text['plateau']} epochs without a better validation "
            f"{text['plateau_monitor']}."
        )
        * bool(training["plateau"])
    )


def _tuning_sentence(budget: int) -> str:
    if budget == 1:
        return "Nothing was tuned, and each model was tested once."
    return (
        f"For each seed, each model tried the same {counted(budget, 'setting')} (logistic "
        "regression and the SVM as many values of C). The best by validation accuracy was tested."
    )


def _circuit_sentences(study: Classify, controls: Mapping[str, list[str]], runs: Runs) -> list[str]:
    kinds = {name.rpartition(".")[2] for names in controls.values() for name in names}
    simulator = {"qstudy": f"qstudy's state-vector simulator in {study.precision}"}.get(
        study.simulator, f"PennyLane's {study.simulator}"
    )
    measured = min(study.measured_rows, *(run["rows"]["test"] for run in runs))
    return [
        f"Circuit weights had a {_value(study.training['circuit_start'])} start, unless a circuit "
        f"names its own, and a rate of {_value(study.training['circuit_learning_rate'])}. A linear "
        "layer gave the classes.",
        f"The controls were {listing(v for k, v in _CONTROLS.items() if k in kinds)}."
        if kinds
        else "",
        f"Circuits were simulated exactly, without noise or shots, on {simulator}; nothing ran on "
        "quantum hardware.",
        f"Entanglement was measured on {measured} random test rows." * bool(study.taken),
    ]
