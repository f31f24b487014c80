"""What the terminal says of an audit: a line for each kind of finding, however many sizes show it.

The report and `audit.json` have every figure.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

from qstudy.core.wording import listing
from qstudy.metrics.audit import Audit

# Each gives how much of it a circuit has, and words for that.
_FINDINGS: dict[str, Callable[[Audit], tuple[int, str]]] = {
    "no gate joins some of the wires": lambda own: (
        len(own.groups) - 1,
        f"{len(own.groups)} separate circuits",
    ),
    "some inputs reach no output": lambda own: (
        len(own.unseen_inputs),
        str(len(own.unseen_inputs)),
    ),
    "some weights change no output": lambda own: (
        own.weights - own.live_weights,
        f"{own.weights - own.live_weights} of {own.weights}",
    ),
}


def audit_remarks(audits: Mapping[tuple[str, int, int], Audit]) -> list[str]:
    """`audits` are keyed by the circuit's name and the study's `qubits` and `layers`."""
    lines = []
    for finding, measure in _FINDINGS.items():
        amounts = defaultdict(set)
        for (name, *_), audit in audits.items():
            amounts[name].add(measure(audit))
        cases = [
            f"{name} ({'up to ' if len(own) > 1 else ''}{max(own)[1]})"
            for name, own in amounts.items()
            if max(own)[0]
        ]
        if cases:
            lines.append(f"Audit: {finding} in {listing(cases)}.")
    return lines
