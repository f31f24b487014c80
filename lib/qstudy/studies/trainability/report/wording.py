"""The sentences of a trainability study's report."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from qstudy.config.training import SMALL_START
from qstudy.core.wording import counted, listing
from qstudy.report import Record
from qstudy.report.conditions import condition_phrases
from qstudy.report.phrases import seeds_sentence, size_phrase, under
from qstudy.report.results import Results, at
from qstudy.report.tables import three_digits
from qstudy.studies.supervised.report.data_wording import data_sentences, feature_sentence
from qstudy.studies.trainability.report.intervals import (
    headline_size,
    ratio,
    scans,
    variances,
    with_interval,
)
from qstudy.studies.trainability.settings import Trainability

_LOSS = "loss_gradient_variance"
_SUBJECTS = {
    _LOSS: "the variance of the loss gradient",
    "gradient_variance": "the variance of the gradient of the summed outputs",
}
_OF_OUTPUTS = (
    "This variance grows with the number of inputs, and is no gradient of a loss. In a shallow "
    "circuit each output sees few wires, so a flat scan over qubits follows from the wiring, and "
    "says nothing about barren plateaus."
)


class Trend(NamedTuple):
    fall: float
    model: str
    text: str
    least_fall: float = 0  # the end of its interval
    by_outputs: float = 1  # the fall that the number of outputs explains


def _trend(results: Results, line: pd.DataFrame, scanned: str) -> Trend:
    first, last = line.iloc[0], line.iloc[-1]
    if min(first["low"], last["low"]) <= 0:
        return Trend(1, first["model"], f"went from {first['mean']:.3g} to {last['mean']:.3g}")
    fall, low, high = ratio(results, first, last)
    if high < 1:
        text = f"rose by a factor of {with_interval(1 / fall, 1 / high, 1 / low)}"
    elif low > 1:
        text = f"fell by a factor of {with_interval(fall, low, high)}"
    else:
        ends = " to ".join(map(three_digits, [1 / high, 1 / low]))
        text = f"did not change significantly (ratio {three_digits(1 / fall)}, 95 % CI {ends})"
    trend = Trend(fall, first["model"], text, low)
    if first["metric"] != _LOSS or scanned != "qubits" or low <= 1:
        return trend
    # The last layer starts at 1 / sqrt(outputs), which shrinks the gradient by itself.
    outputs = {
        own["qubits"]: len(own["outputs"])
        for own in results.audits
        if (own["model"], own["layers"]) == (first["model"], first["layers"])
    }
    return trend._replace(by_outputs=outputs[last["qubits"]] / outputs[first["qubits"]])


def _on_outputs(results: Results, trends: Sequence[Trend]) -> list[str]:
    """How much of a fall is not the circuit's doing."""
    if not (falls := [own for own in trends if own.by_outputs > 1]):
        return []
    factors = [f"{own.by_outputs:.3g}" for own in falls]
    if len(set(factors)) > 1 or len(falls) < len(trends):
        names = (results.phrase(own.model) for own in falls)
        factors = [f"{factor} for {name}" for factor, name in zip(factors, names, strict=True)]
    found = (
        f"A fall by a factor of {listing(dict.fromkeys(factors))} is expected from the linear "
        "output layer alone, whose initial weights are smaller when the circuit has more outputs."
    )
    steeper = [results.phrase(own.model) for own in falls if own.least_fall > own.by_outputs]
    if not steeper:
        return [found, "No observed fall was significantly larger than that."]
    if len(steeper) < len(trends):
        return [found, f"The observed fall was significantly larger for {listing(steeper)}."]
    falls_were = "The observed fall was" if len(steeper) == 1 else "Each observed fall was"
    return [found, f"{falls_were} significantly larger than that."]


def _condition(table: pd.DataFrame) -> str:
    return f" and {under(table['train_under'].iloc[0])}" if "train_under" in table else ""


def _trends(results: Results, metric: str) -> dict[str, list[Trend]]:
    """For each size that is scanned, with the steepest fall first."""
    found = {}
    for scanned, rows in scans(at(variances(results), metric=metric)):
        lines, fixed = (
            rows.groupby("model", sort=False),
            "layer" if scanned == "qubits" else "qubit",
        )
        span = (
            f"From {rows[scanned].min()} to {rows[scanned].max()} {scanned}, with "
            f"{counted(rows[f'{fixed}s'].iloc[0], fixed)}{_condition(rows)}"
        )
        found[span] = sorted((_trend(results, line, scanned) for _, line in lines), reverse=True)
    return found


def _at_one_size(results: Results) -> str:
    size = headline_size(table := variances(results))
    ranked = at(table, metric=_LOSS, **size).sort_values("mean", ascending=False)
    best = ranked.iloc[0]
    start = f"With {size_phrase(**size)}{_condition(table)}, {_SUBJECTS[_LOSS]} was"
    value, name = with_interval(*best[["mean", "low", "high"]]), results.phrase(best["model"])
    if len(ranked) == 1:
        return f"{start} {value} for {name}."
    sentence, second = f"{start} largest for {name}, at {value}.", ranked.iloc[1]
    if second["low"] > 0:
        lead = with_interval(*ratio(results, best, second))
        sentence += (
            f" Its ratio to the next, that of {results.phrase(second['model'])}, was {lead}."
        )
    return sentence


def headline(results: Results) -> str:
    if not (scanned := _trends(results, _LOSS)):
        return _at_one_size(results)
    span, trends = next(iter(scanned.items()))
    ends = [trends[0], trends[-1]] if len(trends) > 1 else trends
    found = [f"{span}, {_SUBJECTS[_LOSS]} {ends[0].text} for {results.phrase(ends[0].model)}."]
    if len(ends) > 1:
        found.append(f"For {results.phrase(ends[1].model)}, it {ends[1].text}.")
    if len(trends) > 2:
        found.append(f"These were the extremes among {len(trends)} circuits.")
    return " ".join(found + _on_outputs(results, ends))


def findings(results: Results, metric: str = _LOSS) -> list[str]:
    found = []
    for span, trends in _trends(results, metric).items():
        lines = [f"for {results.phrase(own.model)}, it {own.text}" for own in trends]
        opening = f"{span}, {_SUBJECTS[metric]} changed as follows:"
        found.append(f"{opening}\n" + ";\n".join(lines) + ".")
        if remarks := _on_outputs(results, trends):
            found.append(" ".join(remarks))
    return found


def methods(results: Results, runs: Sequence[Record]) -> list[str]:
    study, how = Trainability(**results.study), "exactly in float64, without noise or shots"
    if results.settings.get("conditions"):
        how = f"in float64, where {condition_phrases(results.settings)}"
    text = (
        f"{seeds_sentence(study.seeds)} For each seed, {study.draws:,} sets of weights were drawn "
        f"uniformly from [0, 2π), each with {study.rows} fresh inputs."
        " A value is each weight's "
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
