"""Phrases that reports and messages share."""

from collections.abc import Iterable

ALPHA = 0.05  # the level at which a report calls a difference significant


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def setting_name(qubits: int, layers: int, scaling: str = "", whiten: bool = False) -> str:
    features = f", {features_name(scaling, whiten)}" if scaling else ""
    return f"{counted(qubits, 'qubit')}, {counted(layers, 'layer')}{features}"


def features_name(scaling: str, whiten: bool) -> str:
    return f"scaling {scaling}{', whitened' * bool(whiten)}"


def listing(items: Iterable[str]) -> str:
    """
    >>> listing("abc")
    'a, b and c'
    """
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
