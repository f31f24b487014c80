"""The sentences of a metrics study's report."""

from collections.abc import Sequence

import pandas as pd

from qstudy.core.wording import ALPHA, counted
from qstudy.report import Record
from qstudy.report.phrases import seeds_sentence, size_phrase
from qstudy.report.results import Results, at
from qstudy.report.tables import Scale, between
from qstudy.statistics.repeats import ROUND_OFF
from qstudy.studies.metrics.report import FEW_CIRCUITS
from qstudy.studies.metrics.settings import Metrics

_CAVEAT = (
    "A seed only repeats the sampling, so enough draws make any difference significant: judge a "
    "difference by its size and interval. Circuits also differ in their numbers of blocks and "
    "weights, so a difference need not come from the wiring."
)
_EXACT = "no spread over seeds"  # as for a count of gates
# For each question: a metric, its name in a sentence, and whether more of it answers "which".
_QUESTIONS = {
    "Which circuit entangles more?": [
        ("meyer_wallach", "Meyer-Wallach", True),
        ("concentratable", "Concentratable entanglement", True),
        ("bipartite_entropy", "Half-cut entropy", True),
    ],
    "Which correlates its wires more?": [
        ("mutual_information_d1", "Mutual information of neighbours", True),
        ("mutual_information_global", "Of wires further apart", True),
    ],
    "Which is more expressible?": [("expressibility_kl", "Closer to Haar in KL", False)],
    "Which has more capacity?": [
        ("fisher_ratio", "Fisher ratio", True),
        ("effective_dimension", "Effective dimension", True),
    ],
    "Which should stand noise better?": [("effective_volume", "Smaller effective volume", False)],
}
_HEADLINES = [
    Scale("meyer_wallach", "Meyer-Wallach entanglement"),
    Scale("expressibility_kl", "KL divergence from Haar-random states", sign=-1),
    Scale("effective_dimension", "effective dimension"),
    Scale("effective_volume", "effective volume", 1, sign=-1),
]


def _at_the_largest_size(results: Results) -> tuple[dict[str, int], pd.DataFrame]:
    table = results.summary
    qubits, layers = max(zip(table["qubits"], table["layers"], strict=True))
    size = {"qubits": qubits, "layers": layers}
    return size, at(table, **size).pivot(index="model", columns="metric", values="mean")


def _rankings(results: Results) -> list[str]:
    size, means = _at_the_largest_size(results)
    found = [f"The first three by their means at {size_phrase(**size)}; the tables have the tests."]
    for question, metrics in _QUESTIONS.items():
        answers = []
        for metric, name, more_is_more in (own for own in metrics if own[0] in means):
            first = means[metric].sort_values(ascending=not more_is_more, kind="stable")[:3]
            values = (f"{results.labels[model]} {value:.3g}" for model, value in first.items())
            answers.append(f"{name}: {', '.join(values)}.")
        if answers:
            found.append("\n".join([question, *answers]))
    return found


def _verdict(results: Results, scale: Scale, opening: str) -> str:
    size, means = _at_the_largest_size(results)
    values = means[scale.metric].dropna().sort_values(ascending=scale.sign < 0, kind="stable")
    best, *others = values.index
    start = f"{opening}, {results.phrase(best)}" if opening else results.subject(best)
    value = scale.number(values.iloc[0])
    if not others:
        return f"{start} had a mean {scale.label} of {value}."
    test = between(at(results.comparisons, metric=scale.metric, **size), best, others[0])
    claim, second = f"the {scale.best} {scale.label} ({value})", results.phrase(others[0])
    if abs(test.difference) <= ROUND_OFF:
        return f"{start} and {second} tied for {claim}."
    verdict = "Neither varied by seed." if test.note == _EXACT else scale.verdict(test)
    return f"{start} had {claim}, against {scale.number(values.iloc[1])} for {second}. {verdict}"


def headline(results: Results) -> str:
    size, means = _at_the_largest_size(results)
    scales, opening = (
        [own for own in _HEADLINES if own.metric in means],
        f"At {size_phrase(**size)}",
    )
    found = [_verdict(results, *own) for own in zip(scales, [opening, ""], strict=False)]
    return " ".join(found) or "The tables hold the metrics of each circuit."


def findings(results: Results) -> list[str]:
    """For each question and metric, at how many sizes each circuit of a pair clearly leads."""
    if results.comparisons.empty:
        return []
    if len(results.listed) > FEW_CIRCUITS:
        return _rankings(results)
    by_metric = {
        metric: rows.groupby(["model_a", "model_b"], sort=False)
        for metric, rows in results.comparisons.groupby("metric")
    }
    found = []
    for question, metrics in _QUESTIONS.items():
        answers = []
        for metric, name, more_is_more in (own for own in metrics if own[0] in by_metric):
            leads = (_leads(results, pair, more_is_more) for _, pair in by_metric[metric])
            answers.append(f"{name}: {'; '.join(leads)}.")
        if answers:
            found.append("\n".join([question, *answers]))
    return found


def _leads(results: Results, pair: pd.DataFrame, more_is_more: bool) -> str:
    a, b = pair[["model_a", "model_b"]].iloc[0].map(results.phrase)
    if (pair["note"] == "one seed").all():
        return f"{a} against {b} could not be tested with one seed"
    is_clear = (pair["p_holm"] < ALPHA) | (pair["note"] == _EXACT)
    lead_of_a = pair["difference"][is_clear] * (1 if more_is_more else -1)
    parts = [
        f"{winner} led {loser} at {len(leads)} of {counted(len(pair), 'size')}, by {_span(leads)}"
        for winner, loser, lead in [(a, b, lead_of_a), (b, a, -lead_of_a)]
        if len(leads := lead[lead > 0])
    ]
    return "; ".join(parts) or f"no significant difference between {a} and {b}"


def _span(values: pd.Series) -> str:
    return " to ".join(
        dict.fromkeys(f"{float(f'{end:.2g}'):g}" for end in (values.min(), values.max()))
    )


def methods(results: Results, runs: Sequence[Record]) -> list[str]:
    study = Metrics(**results.study)
    ranges = ["[{:.3g}, {:.3g}]".format(*ends) for ends in (study.input_range, study.weight_range)]
    details = {
        "expressibility": f"Expressibility used {study.pairs:,} independent pairs and 75 bins of "
        "equal Haar mass; the dotted line in its panel is the KL that sampling alone gives.",
        "effective_dimension": f"The effective dimension used {study.dimension_inputs} inputs "
        f"and N = {study.data_size:,}.",
        "effective_volume": "Effective volume and fidelity are means over the outputs, for an "
        f"assumed error of {study.gate_error:g} per two-qubit gate.",
    }
    text = " ".join(
        [
            seeds_sentence(study.seeds),
            f"For each seed, there were {study.draws:,} draws of inputs "
            f"uniform in {ranges[0]} and weights uniform in {ranges[1]}.",
            *(details[name] for name in study.taken if name in details),
            "A lead is a difference with a Holm-corrected Welch p below 0.05, or an exact one.",
            "Circuits were simulated exactly in float64, without noise or shots; nothing ran on "
            "quantum hardware.",
        ]
    )
    return [text, _CAVEAT]


HEADLINE, METHODS = headline, methods
SENTENCES = {"metrics": findings}
