"""Limits of size, checked before any memory is taken."""

MAX_WIRES = 26  # one complex128 state is then 1 GiB
MAX_LAYERS = 1_000
MAX_RUNS = 20_000  # per study; Snakemake takes minutes to plan more
MAX_OUTPUT_BYTES = 8 << 30  # the results of one call of the simulator


def max_qcnn_layers(qubits: int) -> int:
    """Each layer halves the active wires, and a convolution needs two."""
    return (qubits - 1).bit_length()
