"""Phrases that every report uses."""

ALPHA = 0.05  # the level at which a report calls a difference significant


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def setting_name(qubits: int, layers: int) -> str:
    return f"{counted(qubits, 'qubit')}, {counted(layers, 'layer')}"
