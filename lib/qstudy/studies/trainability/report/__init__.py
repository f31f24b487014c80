"""The figures, tables and sentences of a trainability study."""

from qstudy.report import Settings

COLLECTED: list[str] = ["runs.csv", "draws.parquet"]
GRADIENT_LABELS = {
    "gradient_variance": "Summed outputs",
    "gradient_variance_live": "Live weights",
    "gradient_variance_on_data": "On real features",
    "loss_gradient_variance": "Loss",
    "loss_gradient_variance_near_zero": "Loss, near zero",
}

_CAPTIONS = {
    "variance": "Gradient variance of each circuit, with 95 % bootstrap intervals, at "
    "the size nearest to 8 qubits and 1 layer.",
    "variance_scans": "Variance of the gradient of the summed outputs, against each size that"
    " is scanned, with 95 % bootstrap intervals.",
    "loss_variance_scans": "The same for the cross-entropy on real features.",
}


def figures(settings: Settings) -> dict[str, str]:
    names = _CAPTIONS
    return {name: _CAPTIONS[name] for name in names}


def tables(settings: Settings) -> list[str]:
    return ["variance", "loss_variance", "audit"]


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, "summary.csv", "comparisons.csv", "audit.json"]
