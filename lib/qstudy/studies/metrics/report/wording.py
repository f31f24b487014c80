"""The sentences of a metrics study's report."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from qstudy.config.metrics import Metrics
from qstudy.core.wording import ALPHA, counted, setting_name
from qstudy.report.results import Results
from qstudy.studies.metrics.report import FEW_CIRCUITS

CAVEAT = (
    "A seed only repeats the sampling, so enough draws make any difference significant: judge a "
    "difference by its size and interval. Circuits also differ in their numbers of blocks and "
    "weights, so a difference need not come from the wiring."
)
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
_HEADLINES = {
    "meyer_wallach": ("Meyer-Wallach entanglement", False),
    "expressibility_kl": ("KL divergence from Haar", True),
    "effective_dimension": ("effective dimension", False),
    "effective_volume": ("effective volume", True),
}


def _at_the_largest_size(results: Results) -> tuple[str, pd.DataFrame]:
    table = results.summary
    qubits, layers = max(zip(table["qubits"], table["layers"], strict=True))
    table = table[(table["qubits"] == qubits) & (table["layers"] == layers)]
    return setting_name(qubits, layers), table.pivot(index="model", columns="metric", values="mean")


def _rankings(results: Results) -> list[str]:
    size, means = _at_the_largest_size(results)
    found = [f"The first three by their means at {size}; the tables have the tests."]
    for question, metrics in _QUESTIONS.items():
        answers = []
        for metric, name, more_is_more in (own for own in metrics if own[0] in means):
            first = means[metric].sort_values(ascending=not more_is_more, kind="stable")[:3]
            answers.append(
                f"{name}: {', '.join(f'{m} {value:.3g}' for m, value in first.items())}."
            )
        found += ["\n".join([question, *answers])] * bool(answers)
    return found


def headline(results: Results) -> str:
    size, means = _at_the_largest_size(results)
    clauses = []
    for metric, (name, is_least) in _HEADLINES.items():
        if metric in means:
            model = means[metric].idxmin() if is_least else means[metric].idxmax()
            rank = ("the lowest" if is_least else "the highest") if len(means) > 1 else "a mean"
            clauses.append(f"{model} has {rank} {name} ({means.loc[model, metric]:.3g})")
    found = " and ".join(clauses[:2]) or "the tables below hold the metrics"
    return f"At {size}, {found}."


def findings(results: Results) -> list[str]:
    """For each question and metric, at how many sizes each circuit of a pair clearly leads."""
    if results.comparisons.empty:
        return ["This study has one circuit, so nothing is compared."]
    if len(results.listed) > FEW_CIRCUITS:
        return _rankings(results)
    by_metric = {
        metric: rows.groupby(["model_a", "model_b"], sort=False)
        for metric, rows in results.comparisons.groupby("metric")
    }
    found = []
    for question, metrics in _QUESTIONS.items():
        answers = [
            f"{name}: {'; '.join(_leads(pair, more_is_more) for _, pair in by_metric[metric])}."
            for metric, name, more_is_more in metrics
            if metric in by_metric
        ]
        found += ["\n".join([question, *answers])] * bool(answers)
    return found


def _leads(pair: pd.DataFrame, more_is_more: bool) -> str:
    a, b = pair[["model_a", "model_b"]].iloc[0]
    if (pair["welch_note"] == "one seed").all():
        return f"{a} against {b} cannot be tested with one seed"
    # A metric that no seed changes, such as a count of gates, differs exactly.
    is_clear = (pair["welch_p_holm"] < ALPHA) | (pair["welch_note"] == "no spread over seeds")
    lead_of_a = pair["difference"][is_clear] * (1 if more_is_more else -1)
    parts = [
        f"{winner} leads {loser} at {len(leads)} of {counted(len(pair), 'size')}, by {_span(leads)}"
        for winner, loser, lead in [(a, b, lead_of_a), (b, a, -lead_of_a)]
        if len(leads := lead[lead > 0])
    ]
    return "; ".join(parts) or f"no clear difference between {a} and {b}"


def _span(values: pd.Series) -> str:
    return " to ".join(
        dict.fromkeys(f"{float(f'{end:.2g}'):g}" for end in (values.min(), values.max()))
    )


def methods(settings: Mapping[str, Any], runs: Sequence[Mapping[str, Any]]) -> str:
    study = Metrics(**settings["study"])
    ranges = ["[{:.3g}, {:.3g}]".format(*ends) for ends in (study.input_range, study.weight_range)]
    details = {
        "expressibility": f"Expressibility used {study.pairs:,} independent pairs and 75 bins of "
        "equal Haar mass; the dotted line in its panel is the KL that sampling alone gives.",
        "effective_dimension": f"The effective dimension used {study.dimension_inputs} inputs "
        f"and N = {study.data_size:,}.",
        "effective_volume": "Effective volume and fidelity are means over the outputs, for an "
        f"assumed error of {study.gate_error:g} per two-qubit gate.",
    }
    return " ".join(
        [
            f"Each seed ({', '.join(map(str, study.seeds))}) made {study.draws:,} draws of inputs "
            f"uniform in {ranges[0]} and weights uniform in {ranges[1]}.",
            *(details[name] for name in study.taken if name in details),
            "A lead is a difference with a Holm-corrected Welch p below 0.05, or an exact one.",
            "Circuits were simulated exactly in float64, without noise or shots; nothing ran on "
            "quantum hardware.",
        ]
    )
