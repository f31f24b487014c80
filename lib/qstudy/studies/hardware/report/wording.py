"""The sentences of a hardware study's report."""

from collections.abc import Sequence

from qstudy.config.hardware import Hardware
from qstudy.core.wording import ALPHA, counted, listing
from qstudy.report import Record
from qstudy.report.phrases import seeds_sentence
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


def _agreements(results: Results) -> list[tuple[float, str]]:
    """How far each model is from its exact simulation, and a clause on it; the nearest first."""
    found = []
    rows = marked(results) if has_classes(results) else results.predictions
    for _, own in by_model(results, rows):
        name = results.phrase(own["model"].iloc[0])
        if setting := results.setting_text(own.iloc[0]):
            name += f" ({setting})"
        count = counted(len(own), "test row")
        if has_classes(results):
            share, low, high = share_of(own, "agreement")
            exact, device = (100 * own[f"{side}_accuracy"].mean() for side in SIDES)
            text = (
                f"{name} predicted the same class as its exact simulation on "
                f"{own['agreement'].sum()} of {count} ({share:.0f} %; 95 % CI {low:.0f} to "
                f"{high:.0f} %). Its accuracy on those {len(own):,} rows was {device:.0f} %, "
                f"against {exact:.0f} % in the exact simulation"
            )
            found.append((-share, text))
        else:
            on_simulator, on_device, _ = error_texts(own)
            text = (
                f"{name} had an RMSE of {on_device} over {count}, against {on_simulator} in the "
                "exact simulation"
            )
            found.append((errors_of(own)[2], text))
    return sorted(found, key=lambda own: own[0])


def _place(results: Results) -> str:
    device = device_name(results)
    if device.startswith("simulated "):
        return f"In a simulation of the noise of {device.removeprefix('simulated ')}"
    return f"On {device}"


def headline(results: Results) -> str:
    (least, best), *others = _agreements(results)
    sentence = f"{_place(results)}, {best}."
    if not others:
        return sentence
    if len(others) == 1:
        return f"{sentence} By comparison, {others[0][1]}."
    if others[-1][0] == least:
        return f"{sentence} The other {len(others)} models agreed equally well."
    return (
        f"{sentence} None of the {len(others) + 1} models agreed better. At worst, {others[-1][1]}."
    )


def findings(results: Results) -> list[str]:
    found, jobs = [], results.table("jobs")
    if Hardware(**results.study).is_simulated:
        found.append("This is a rehearsal on a noise model. Nothing ran on quantum hardware.")
    if "is_retrained" in jobs and len(stale := jobs.loc[jobs["is_retrained"], "model"].unique()):
        found.append(
            f"The results of {listing(map(results.phrase, stale))}, exact and "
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
    names = listing(f"{row.output} of {results.phrase(row.model)}" for row in biased.itertuples())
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
        f"The models were trained in the study “{study.study}”{fold}. "
        f"{seeds_sentence(study.seeds or results.runs['seed'].unique().tolist())} "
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
