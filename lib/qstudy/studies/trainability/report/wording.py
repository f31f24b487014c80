"""The sentences of a trainability study's report."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from qstudy.config.training import SMALL_START
from qstudy.core.wording import setting_name, upper_first
from qstudy.report import Record
from qstudy.report.conditions import condition_phrases
from qstudy.report.results import Results, at
from qstudy.studies.supervised.report.data_wording import data_sentences, feature_sentence
from qstudy.studies.trainability.report.intervals import headline_size, ratio, scans, variances
from qstudy.studies.trainability.settings import Trainability

_LOSS = "loss_gradient_variance"
_OF_OUTPUTS = (
    "This variance grows with the number of inputs, and is no gradient of a loss. In a shallow "
    "circuit each output sees few wires, so a flat scan over qubits follows from the wiring, and "
    "says nothing about barren plateaus."
)


class Trend(NamedTuple):
    fall: float
    model: str
    text: str


def _factor(found: Sequence[float]) -> str:
    return "a factor of {:.3g} (95 % interval {:.3g} to {:.3g})".format(*found)


def _trend(results: Results, line: pd.DataFrame, scanned: str) -> Trend:
    first, last = line.iloc[0], line.iloc[-1]
    if min(first["low"], last["low"]) <= 0:
        return Trend(1, first["model"], f"goes from {first['mean']:.3g} to {last['mean']:.3g}")
    fall, low, high = found = ratio(results, first, last)
    if high < 1:
        text = f"rises by {_factor([1 / fall, 1 / high, 1 / low])}"
    elif low > 1:
        text = f"falls by {_factor(found)}"
    else:
        text = f"does not clearly change, with {_factor([1 / fall, 1 / high, 1 / low])}"
    if first["metric"] == _LOSS and scanned == "qubits" and low > 1:
        # The last layer starts at 1 / sqrt(outputs), which shrinks the gradient by itself.
        outputs = {
            own["qubits"]: len(own["outputs"])
            for own in results.audits
            if (own["model"], own["layers"]) == (first["model"], first["layers"])
        }
        if (by_itself := outputs[last["qubits"]] / outputs[first["qubits"]]) > 1:
            more = "more than" if low > by_itself else "not clearly more than"
            text += f", {more} the {by_itself:.3g} that the last layer's smaller start explains"
    return Trend(fall, first["model"], text)


def _trends(results: Results, metric: str) -> dict[str, list[Trend]]:
    """For each size that is scanned, with the steepest fall first."""
    found = {}
    for scanned, rows in scans(at(variances(results), metric=metric)):
        lines = rows.groupby("model", sort=False)
        span = f"from {rows[scanned].min()} to {rows[scanned].max()} {scanned}"
        found[span] = sorted((_trend(results, line, scanned) for _, line in lines), reverse=True)
    return found


def headline(results: Results) -> str:
    labels = results.labels
    if trends := _trends(results, _LOSS):
        span, (steepest, *others) = next(iter(trends.items()))
        subject = f"the variance of the loss's gradient in {labels[steepest.model]}"
        sentence = f"{upper_first(span)}, {subject} {steepest.text}."
        if others:
            sentence += (
                f" It holds up best in {labels[others[-1].model]}, where it {others[-1].text}."
            )
        return sentence
    size = headline_size(table := variances(results))
    ranked = at(table, metric=_LOSS, **size).sort_values("mean", ascending=False)
    best = ranked.iloc[0]
    start = f"At {setting_name(**size)}, the variance of the loss's gradient"
    value = f"{best['mean']:.3g} (95 % interval {best['low']:.3g} to {best['high']:.3g})"
    if len(ranked) == 1:
        return f"{start} in {labels[best['model']]} is {value}."
    sentence, second = f"{start} is largest in {labels[best['model']]}: {value}.", ranked.iloc[1]
    if second["low"] > 0:
        lead = _factor(ratio(results, best, second))
        sentence += f" That is above {labels[second['model']]} by {lead}."
    return sentence


def findings(results: Results, metric: str = _LOSS) -> list[str]:
    return [
        "\n".join(
            [f"The variance {span}:", *(f"{results.labels[t.model]}: {t.text}." for t in own)]
        )
        for span, own in _trends(results, metric).items()
    ]


def methods(results: Results, runs: Sequence[Record]) -> list[str]:
    study, how = Trainability(**results.study), "exactly in float64, without noise or shots"
    if results.settings.get("conditions"):
        how = f"in float64, where {condition_phrases(results.settings)}"
    text = (
        f"Each seed ({', '.join(map(str, study.seeds))}) drew {study.draws:,} sets of weights "
        f"uniform in [0, 2π), each with {study.rows} fresh inputs. A value is each weight's "
        "population variance of the gradient over the draws, averaged over the weights. Summed "
        "outputs: the cost is the sum of all measurements on inputs π sigmoid(N(0, 1)). Live "
        "weights: the same without weights whose gradient is always zero. On real features: the "
        "same cost on training rows. Loss: their mean cross-entropy behind a random linear layer; "
        f"near zero, with weights from N(0, {SMALL_START}²). {data_sentences(results.settings)} "
        f"{feature_sentence(study.features, runs)} Intervals resample the draws. Circuits "
        f"were simulated {how}; nothing ran on quantum hardware."
    )
    return [text]


HEADLINE, METHODS = headline, methods
SENTENCES = {
    "trends": findings,
    "outputs": lambda results: [*findings(results, "gradient_variance"), _OF_OUTPUTS],
}
