"""The sentences of a hardware study's report."""

from collections.abc import Sequence

from qstudy.config.hardware import Hardware
from qstudy.core.wording import ALPHA, counted, listing
from qstudy.report import Record
from qstudy.report.results import Results
from qstudy.studies.hardware.report.summaries import (
    SIDES,
    by_model,
    device_name,
    error_texts,
    errors_of,
    has_classes,
    marked,
    share_of,
)

_CAVEAT = (
    "Agreement on labels does not show that the outputs are unbiased; the slopes and offsets do. "
    "Rows of several seeds are pooled, and in intervals a row that they share counts once."
)


def _agreements(results: Results) -> list[str]:
    """A clause for each model, with the one that agrees best first."""
    found = []
    if not has_classes(results):
        for name, own in by_model(results, results.predictions):
            gap, (on_simulator, on_device, _) = errors_of(own)[2], error_texts(own)
            text = (
                f"{name} has an RMSE of {on_device}, against {on_simulator} in the exact simulation"
            )
            found.append((gap, f"{text}, over {counted(len(own), 'row')}"))
    else:
        for name, own in by_model(results, marked(results)):
            share, low, high = share_of(own, "agreement")
            exact, device = (100 * own[f"{side}_accuracy"].mean() for side in SIDES)
            text = (
                f"{name} agrees with the exact simulation on {own['agreement'].sum()} of "
                f"{counted(len(own), 'row')} ({share:.0f} %; 95 % interval {low:.0f} to {high:.0f} "
                f"%), with an accuracy of {device:.0f} % against {exact:.0f} %"
            )
            found.append((-share, text))
    return [text for _, text in sorted(found)]


def headline(results: Results) -> str:
    best, *others = _agreements(results)
    sentence = f"On {device_name(results)}, {best}."
    if len(others) > 1:
        return f"{sentence} That is the best of {len(others) + 1}. At worst, {others[-1]}."
    return f"{sentence} {others[0]}." if others else sentence


def findings(results: Results) -> list[str]:
    found, jobs = [], results.table("jobs")
    if len(clauses := _agreements(results)) > 2:
        found.append("\n".join(f"{clause}." for clause in clauses))
    if Hardware(**results.study).is_simulated:
        found.append("This is a rehearsal on a noise model. Nothing ran on quantum hardware.")
    if "is_retrained" in jobs and len(stale := jobs.loc[jobs["is_retrained"], "model"].unique()):
        found.append(
            f"The results of {listing(results.labels[model] for model in stale)}, exact and "
            "measured, are those of the weights that were sent to the device. Training has been "
            "repeated since, and gave other weights."
        )
    return found


def _bias(results: Results) -> str:
    study, fits = Hardware(**results.study), results.table("fits")
    tested = fits[fits["output"].str.fullmatch(r"Z\([^()]*\)") & fits["offset_p"].notna()]
    if study.primitive == "estimator" and study.resilience_level:
        return "These results are mitigated, so they cannot test for T1 bias; use the sampler."
    if tested.empty:
        return "There is no single-qubit Z with enough spread to test for T1 bias."
    biased = tested[(tested["offset_p"] < ALPHA / len(tested)) & (tested["offset"] > 0)]
    test = f"of {counted(len(tested), 'measured Z')}, at the 5 % level with Bonferroni's correction"
    if biased.empty:
        return f"An offset towards |0>, as from T1, is significant for none {test}."
    names = listing(f"{row.output} of {results.labels[row.model]}" for row in biased.itertuples())
    return f"An offset towards |0>, as from T1, is significant for {len(biased)} {test}: {names}."


def methods(results: Results, runs: Sequence[Record]) -> list[str]:
    study = Hardware(**results.study)
    how = {
        "sampler": "Sampler, with no mitigation",
        "estimator": f"Estimator at resilience level {study.resilience_level}",
    }[study.primitive]
    where = (
        f"Qiskit Aer simulated the noise model of {study.backend}, which has no decay of idle "
        "qubits"
        if study.is_simulated
        else "They ran on the IBM device that the table of jobs names"
    )
    rows = runs[0].get("rows_per_class", study.rows_per_class)
    stratum = "class" if has_classes(results) else "quarter of the sorted targets"
    fold = ", on its first fold" if "fold" in runs[0]["run"] else ""
    text = (
        f"The models were trained in the study {study.study}{fold}. Seeds: "
        f"{', '.join(map(str, study.seeds or ()))}. "
        f"Up to {counted(rows, 'test row')} of each {stratum} were drawn at "
        "random. Each "
        f"circuit was transpiled at optimization level {study.optimization_level} with its weights "
        "bound, and without noise gave the simulator's outputs to 1e-6 on those rows. Circuits "
        f"went through the {how}, with {study.shots:,} shots for each row and basis. {where}. The "
        "classical layers were applied to the measured outputs."
    )
    return [text, _CAVEAT] if has_classes(results) else [text]


HEADLINE, METHODS = headline, methods
SENTENCES = {"device": findings, "outputs": lambda results: [_bias(results)]}
