"""What a head needs of the circuit's measurements."""

from qstudy.core.wording import counted
from qstudy.errors import QStudyError

# The others map any number of measurements to any number of outputs.
CONSTRAINED_HEADS = ("none", "bias", "attention", "weighted_fidelity")


def check_head(head: object, inputs: int, measured: int, outputs: int) -> None:
    """`outputs` is the number of classes, or 1 in a regression."""
    if head == "attention" and measured != inputs:
        raise QStudyError(
            f"head: attention needs a measurement for each of the {inputs} inputs, got {measured}"
        )
    if head == "weighted_fidelity" and outputs != 2:
        raise QStudyError(f"head: weighted_fidelity is for two classes, and there are {outputs}")
    if head in ("none", "bias") and measured != outputs and (measured, outputs) != (1, 2):
        needed = {1: "one measurement", 2: "one or two measurements for two classes"}.get(
            outputs, f"a measurement for each of the {outputs} classes"
        )
        raise QStudyError(
            f"head: {head} needs {needed}, and the circuit has {counted(measured, 'output')}; "
            "measure that many, or use head: linear"
        )
