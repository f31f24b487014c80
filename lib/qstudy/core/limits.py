"""Limits of size, checked before any memory is taken."""

from qstudy.errors import TooLargeError

MAX_WIRES = 26  # in a light cone; one complex128 state is then 1 GiB
MAX_NOISY_WIRES = 12  # in a mixed state, which in float64 is then 128 MiB
MAX_NOISY_BYTES = 8 << 30  # of the mixed states that one gradient keeps
MAX_WIDTH = 1_000  # of a circuit whose light cones are within that
MAX_JOINED_WIRES = 16  # of several amplitude embeddings, whose product has a node for each entry
MAX_LAYERS = 1_000
MAX_RUNS = 20_000  # per study; Snakemake takes minutes to plan more
MAX_CANDIDATES = 1_000  # combinations of the lists in one section
MAX_FOLDS = 1_000
MAX_IMAGE_SIDE = 1_024
MAX_PCA_BYTES = 4 << 30  # of the rows that PCA is fitted on, in float64
MAX_GRADIENT_ROWS = 10_000  # inputs behind one gradient of a trainability study
MAX_SHOTS = 1_000_000
MAX_SAMPLED_WIRES = 20  # whose outcomes are listed, to draw shots from
MIN_NORMAL_SHOTS = 100  # for a normal distribution to stand in, past those wires
MAX_EXECUTIONS = 10_000_000  # circuits times shots in one job, as IBM allows
MAX_PUBLISHED_POINTS = 10_000  # the published manifold method then takes about 5 GB
MAX_DENSE_POINTS = 20_000  # for a matrix of all distances, which is then 3.2 GB
MAX_KERNEL_ROWS = 20_000  # for a Gram matrix, likewise
MAX_LAYOUT_POINTS = 5_000  # for the graph layout, whose time grows with their square
MAX_TABLE_BYTES = 2 << 30
MAX_TABLE_CELLS = 50_000_000  # in a sheet
MAX_TEXT_CELLS = 500_000_000  # in a text file or Parquet; as features they are 4 GB
MAX_ARRAY_BYTES = 4 << 30
MAX_IMAGE_BYTES = 256 << 30  # of a folder, at its converted size; it is never all in memory
MAX_CLASSES = 1_000
MAX_CATEGORIES = 100  # in one column of features
MAX_POINTS = 2_000_000
MAX_OUTPUT_BYTES = 8 << 30  # the results of one call of the simulator
MAX_MEASURED_WIRES = 20  # for metrics of the state; each wire more triples their time
MAX_SEEDS = 10_000  # the most that a power analysis names
MAX_DRAWS = 1_000_000
MAX_FISHER_BYTES = 4 << 30  # one state for each trainable gate
MAX_DIMENSION_OUTPUTS = 1_024  # each takes a backward pass
MIN_DATA_SIZE = 20  # below it the effective dimension divides by a logarithm that is not positive
BATCH_BYTES = 8 << 20  # metrics work through their draws in pieces of this size


def state_size(wires: int) -> str:
    """
    >>> state_size(21), state_size(40), state_size(100)
    ('32 MiB', '16 TiB', '2^104 bytes')
    """
    unit, bits = divmod(wires + 4, 10)
    units = "bytes", "KiB", "MiB", "GiB", "TiB", "PiB"
    return f"{1 << bits} {units[unit]}" if unit < len(units) else f"2^{wires + 4} bytes"


def too_wide(wires: int) -> str:
    return (
        f"an output depends on {wires} wires, whose state would take {state_size(wires)}; the "
        f"limit is {MAX_WIRES} wires ({state_size(MAX_WIRES)})"
    )


def check_gram_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_KERNEL_ROWS**2:
        raise TooLargeError(
            f"a Gram matrix of {rows:,} x {columns:,} rows would take "
            f"{8 * rows * columns / 2**30:.1f} GiB; the limit is {MAX_KERNEL_ROWS:,} x "
            f"{MAX_KERNEL_ROWS:,}. Use fewer rows; in a study, the training and validation rows "
            "count together, so set split.limits.train and split.limits.validation"
        )


def max_qcnn_layers(qubits: int) -> int:
    """Each layer halves the active wires, and a convolution needs two."""
    return (qubits - 1).bit_length()
