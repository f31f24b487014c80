"""The sentences of a hardware study's report."""

from collections.abc import Mapping, Sequence
from typing import Any

from qstudy.config.hardware import Hardware
from qstudy.core.wording import ALPHA, counted, listing
from qstudy.report.results import Results
from qstudy.studies.hardware.report.summaries import by_model, device_name, marked
from qstudy.studies.hardware.report.tabulating import agreement_cells

CAVEAT = (
    "Few rows give wide intervals, and agreement on labels does not show that the outputs are "
    "unbiased; the slopes and offsets do. Rows of several seeds are pooled."
)


def headline(results: Results) -> str:
    count, _ = agreement_cells(marked(results)["agree"])
    return f"On {device_name(results)}, {count} predictions agree with the exact simulation."


def findings(results: Results) -> list[str]:
    lines = [f"On {device_name(results)}:"]
    for name, own in by_model(marked(results)):
        count, interval = agreement_cells(own["agree"])
        lines.append(
            f"{name} agrees with the exact simulation on {count} rows (95 % interval {interval} "
            f"%), with an accuracy of {100 * own['device'].mean():.0f} % against "
            f"{100 * own['simulator'].mean():.0f} %."
        )
    if Hardware(**results.settings["study"]).is_simulated:
        lines.append("This is a rehearsal on a noise model. Nothing ran on quantum hardware.")
    return ["\n".join(lines), *_retraining(results), _bias(results)]


def _retraining(results: Results) -> list[str]:
    names = [
        name
        for name, jobs in by_model(results.jobs)
        if "is_retrained" in jobs and jobs["is_retrained"].any()
    ]
    if not names:
        return []
    return [
        f"The results of {listing(names)}, exact and measured, are those of the weights that were "
        "sent to the device. Training has been repeated since, and gave other weights."
    ]


def _bias(results: Results) -> str:
    study, fits = Hardware(**results.settings["study"]), results.fits
    tested = fits[fits["output"].str.fullmatch(r"Z\([^()]*\)") & fits["offset_p"].notna()]
    if study.primitive == "estimator" and study.resilience_level:
        return "These results are mitigated, so they cannot test for T1 bias; use the sampler."
    if tested.empty:
        return "There is no single-qubit Z with enough spread to test for T1 bias."
    biased = tested[(tested["offset_p"] < ALPHA / len(tested)) & (tested["offset"] > 0)]
    test = f"of {counted(len(tested), 'measured Z')}, at the 5 % level with Bonferroni's correction"
    if biased.empty:
        return f"An offset towards |0>, as from T1, is significant for none {test}."
    names = listing(f"{row.output} of {row.model}" for row in biased.itertuples())
    return f"An offset towards |0>, as from T1, is significant for {len(biased)} {test}: {names}."


def methods(settings: Mapping[str, Any], runs: Sequence[Mapping[str, Any]]) -> str:
    study = Hardware(**settings["study"])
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
    return (
        f"The models were trained in the study {study.study}, with "
        f"seed{'s' * (len(study.seeds or ()) > 1)} {listing(map(str, study.seeds or ()))}. Up to "
        f"{counted(study.rows_per_class, 'test row')} of each class were drawn at random. Each "
        f"circuit was transpiled at optimization level {study.optimization_level} with its weights "
        "bound, and without noise gave the simulator's outputs to 1e-6 on those rows. Circuits "
        f"went through the {how}, with {study.shots:,} shots for each row and basis. {where}. The "
        "classical layers were applied to the measured outputs."
    )
