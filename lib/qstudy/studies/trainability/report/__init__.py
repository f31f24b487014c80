"""The figures, tables and sentences of a trainability study."""

from qstudy.report import CIRCUITS, COMPARED, Section, Settings, listed_in

COLLECTED: list[str] = ["runs.csv", "draws.parquet"]
GRADIENT_LABELS = {
    "gradient_variance": "Summed outputs",
    "gradient_variance_live": "Live weights",
    "gradient_variance_on_data": "On real features",
    "loss_gradient_variance": "Loss",
    "loss_gradient_variance_near_zero": "Loss, near zero",
}

_CAPTIONS = {
    "variance_under_conditions": "Variance of the gradient of the loss under each simulated "
    "condition, with 95 % bootstrap intervals. All other figures are of the first condition.",
    "variance": "Gradient variance of each circuit, with 95 % bootstrap intervals, at "
    "the size nearest to 8 qubits and 1 layer.",
    "variance_scans": "Variance of the gradient of the summed outputs, against each size that"
    " is scanned, with 95 % bootstrap intervals.",
    "loss_variance_scans": "Variance of the gradient of the loss on real features, against each "
    "size that is scanned, with 95 % bootstrap intervals.",
}


def _shown(*names: str) -> dict[str, str]:
    return {name: _CAPTIONS[name] for name in names}


def sections(settings: Settings) -> list[Section]:
    under = Section(
        "conditions", "Noise and shots", _shown("variance_under_conditions"), ["conditions"]
    )
    return [
        *([under] if len(settings.get("conditions", ())) > 1 else []),
        Section("trends", "The trend", _shown("loss_variance_scans"), ["loss_variance"]),
        Section("outputs", "The gradient of the outputs", _shown("variance_scans"), ["variance"]),
        Section("forms", "All five variances", _shown("variance")),
        CIRCUITS,
    ]


figures, tables = listed_in(sections)


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, *COMPARED, "audit.json"]
