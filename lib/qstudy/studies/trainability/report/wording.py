"""The sentences of a trainability study's report."""

from collections.abc import Mapping, Sequence
from typing import Any

from qstudy.config.datasets import parse_dataset
from qstudy.config.trainability import Trainability
from qstudy.config.training import SMALL_START
from qstudy.core.wording import setting_name
from qstudy.report.results import Results
from qstudy.studies.supervised.report.data_wording import data_sentence, feature_sentence
from qstudy.studies.trainability.report.intervals import at, headline_size, variances

CAVEAT = (
    "The variance of summed outputs grows with the number of inputs and is no gradient of a loss. "
    "In a shallow circuit each output sees few wires, so a flat scan over qubits follows from the "
    "wiring and says nothing about barren plateaus. "
    "That of the loss falls with width because the linear layer starts smaller."
)
_FORMS = {
    "gradient_variance": "the summed outputs on Gaussian inputs",
    "loss_gradient_variance": "the loss on real features",
}


def headline(results: Results) -> str:
    size = headline_size(table := variances(results))
    ranked = at(table, metric="loss_gradient_variance", **size).sort_values("mean")
    ends = [f"{row.mean:.3g} for {row.model}" for row in ranked.iloc[[0, -1]].itertuples()]
    span = f"runs from {ends[0]} to {ends[1]}" if len(ranked) > 1 else f"is {ends[0]}"
    place = setting_name(size["qubits"], size["layers"])
    return f"At {place}, the variance of the loss's gradient {span}."


def findings(results: Results) -> list[str]:
    table, lines = variances(results), []
    size = headline_size(table)
    for metric, name in _FORMS.items():
        ranked = at(table, metric=metric, **size).sort_values("mean", ascending=False)
        values = ", ".join(f"{row.model} {row.mean:.4g}" for row in ranked.itertuples())
        lines.append(f"Of {name}: {values}.")
    heading = f"Gradient variance at {setting_name(size['qubits'], size['layers'])}"
    return ["\n".join([heading, *lines])]


def methods(settings: Mapping[str, Any], runs: Sequence[Mapping[str, Any]]) -> str:
    study, dataset = Trainability(**settings["study"]), parse_dataset(settings["dataset"])
    return (
        f"Each seed ({', '.join(map(str, study.seeds))}) drew {study.draws:,} sets of weights "
        f"uniform in [0, 2π), each with {study.rows} fresh inputs. A value is each weight's "
        "population variance of the gradient over the draws, averaged over the weights. Summed "
        "outputs: the cost is the sum of all measurements on inputs π sigmoid(N(0, 1)). Live "
        "weights: the same without weights whose gradient is always zero. On real features: the "
        "same cost on training rows. Loss: their mean cross-entropy behind a random linear layer; "
        f"near zero, with weights from N(0, {SMALL_START}²). {data_sentence(dataset)} "
        f"{feature_sentence(study.features, dataset, runs)} Intervals resample the draws. Circuits "
        "were simulated exactly in float64, without noise or shots; nothing ran on quantum "
        "hardware."
    )
