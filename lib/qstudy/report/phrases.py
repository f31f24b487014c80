"""Names and numbers as they stand within a sentence."""

import re
from collections.abc import Sequence

from qstudy.core.wording import counted, listing

# Built-in labels that a sentence cannot take as they are.
_IN_A_SENTENCE = {
    "QCNN": "the QCNN",
    "Dilated QCNN": "the dilated QCNN",
    "Strongly entangling": "the strongly entangling circuit",
    "Hardware-efficient": "the hardware-efficient circuit",
    "IQP feature map": "the IQP feature map",
    "ZZ feature map": "the ZZ feature map",
    "Angle encoding": "angle encoding",
    "Dense encoding": "dense encoding",
    "Re-uploading": "the re-uploading circuit",
    "Angle attention": "angle attention",
    "Re-uploading attention": "re-uploading attention",
    "Quantum": "the quantum method",
    "Quantum (as published)": "the published quantum method",
    "Linear": "the linear model",
    "Linear, unscaled": "the unscaled linear model",
    "MLP": "the MLP",
    "CNN": "the CNN",
    "SVM": "the SVM",
    "RBF kernel": "the RBF kernel",
    "Attention": "the attention model",
    "Logistic regression": "logistic regression",
    "Ridge regression": "ridge regression",
    "No circuit": "the model without a circuit",
    "Classical on all columns": "the classical model on all columns",
    "Classical on the whole embedding": "the classical model on the whole embedding",
    "Classical on all activations": "the classical model on all activations",
    "CSP and LDA": "CSP with LDA",
    "Training mean": "the training mean",
    "Last value": "the last-value forecast",
    "Diffusion maps": "diffusion maps",
    "Heat method": "the heat method",
    "Dijkstra": "Dijkstra's algorithm",
    "Best Dijkstra": "the tuned Dijkstra's algorithm",
}
_LONGEST_FIRST = sorted(_IN_A_SENTENCE, key=len, reverse=True)
_LABEL = re.compile(f"^({'|'.join(map(re.escape, _LONGEST_FIRST))})(?= |$)")


def builtin_phrase(label: str) -> str:
    """
    >>> builtin_phrase("Dilated QCNN without entanglement"), builtin_phrase("Isomap")
    ('the dilated QCNN without entanglement', 'Isomap')
    """
    return _LABEL.sub(lambda found: _IN_A_SENTENCE[found[0]], label)


def size_phrase(qubits: int, layers: int) -> str:
    return f"{counted(int(qubits), 'qubit')} and {counted(int(layers), 'layer')}"


def seeds_sentence(seeds: Sequence[int]) -> str:
    """
    >>> seeds_sentence([7]), seeds_sentence([1, 2])
    ('There was one random seed (7).', 'There were 2 random seeds (1 and 2).')
    """
    count = "was one random seed" if len(seeds) == 1 else f"were {len(seeds)} random seeds"
    return f"There {count} ({listing(map(str, seeds))})."


def under(condition: str) -> str:
    return "without noise" if condition == "exact" else f"under “{condition}”"
