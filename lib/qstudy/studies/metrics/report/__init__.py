"""The figures, tables and sentences of a metrics study."""

from qstudy.report import CIRCUITS, COMPARED, Section, Settings, listed_in

COLLECTED: list[str] = ["runs.csv", "draws.parquet"]

# The metrics that figures and findings lead with.
LABELS = {
    "meyer_wallach": "Meyer-Wallach",
    "concentratable": "Concentratable entanglement",
    "bipartite_entropy": "Half-cut entropy (bits)",
    "mutual_information_d1": "Local information (bits)",
    "mutual_information_global": "Global information (bits)",
    "expressibility_kl": "KL from Haar (nats)",
    "expressibility_js": "JS from Haar (bits)",
    "fisher_ratio": "Fisher ratio",
    "fisher_rank": "Fisher rank",
    "effective_dimension": "Effective dimension",
    "effective_volume": "Effective volume",
    "predicted_fidelity": "Predicted fidelity",
}
FEW_CIRCUITS = 3  # past it, what is said or drawn for each pair keeps to the largest size

_CAPTIONS = {
    "metrics": "Each metric against width, by circuit and depth, with 95 % intervals "
    "over seeds. Local and global are the mutual information of neighbours "
    "and of wires further apart.",
    "effect_sizes": "Cohen's d over seeds. A star marks a Holm-corrected Welch p below "
    "0.05, and n/a a metric that does not vary by seed. More draws make d "
    "larger; see the intervals too.",
    "information_by_distance": "Mean mutual information of two wires against their distance, "
    "with 95 % intervals over seeds.",
    "information_matrices": "Mean mutual information of each pair of wires, at the greatest depth.",
    "fidelities": "Fidelities of independent pairs of states, from all seeds, against "
    "Haar-random states. The closer to Haar, the more expressible. Larger "
    "fidelities are off the axis.",
}


def _shown(*names: str) -> dict[str, str]:
    return {name: _CAPTIONS[name] for name in names}


def sections(settings: Settings) -> list[Section]:
    study, found = (
        settings["study"],
        [Section("metrics", "Metrics", _shown("metrics"), ["metrics"])],
    )
    if len(study["circuits"]) > 1:
        effects = _shown("effect_sizes")
        found.append(Section("differences", "Differences", effects, ["metric_differences"]))
    if "mutual_information" not in study["skip"] and max(study["qubits"]) > 1:
        shown = _shown("information_by_distance", "information_matrices")
        found.append(Section("information", "Mutual information", shown, is_folded=True))
    if "expressibility" not in study["skip"]:
        found.append(Section("fidelities", "Fidelities", _shown("fidelities"), is_folded=True))
    return [*found, CIRCUITS]


figures, tables = listed_in(sections)


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, *COMPARED, "audit.json"]
