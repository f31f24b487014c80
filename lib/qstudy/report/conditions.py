"""How a report describes the conditions that circuits were run under."""

from collections.abc import Sequence
from typing import Any

from qstudy.core.wording import curve_label, listing, lower_first
from qstudy.report import Settings


def _clause(key: str, values: Sequence[Any]) -> str:
    """
    >>> _clause("shots", [64, 1024]), _clause("depolarizing.two_qubit", [0.01])
    ('64 or 1,024 shots', 'depolarizing (two qubit) of 0.01')
    """
    if key == "device":
        return f"the calibrated errors of {values[0]}"
    *first, last = (f"{value:,}" for value in values)
    text = f"{', '.join(first)} or {last}" if first else last
    return f"{text} shots" if key == "shots" else f"{lower_first(curve_label(key))} of {text}"


def condition_phrases(settings: Settings) -> str:
    """A phrase for each condition in a study's `settings.json`, or for each curve of them."""
    curves = {point: name for name, own in settings["curves"].items() for point in own["values"]}
    phrases = {}
    for name, condition in settings["conditions"].items():
        values: dict[str, list[Any]] = {}
        for key, value in condition.items():
            parts = value.items() if isinstance(value, dict) else [("", value)]
            values |= {f"{key}.{part}".rstrip("."): [own] for part, own in parts if own}
        if name in curves:
            curve = settings["curves"][curves[name]]
            name, values[curve["key"]] = curves[name], list(curve["values"].values())
        clauses = [_clause(key, own) for key, own in values.items()]
        phrases[name] = f"“{name}” has {listing(clauses or ['no noise or shots'])}"
    return "; ".join(phrases.values())
