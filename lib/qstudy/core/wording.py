"""Phrases that reports and messages share."""

from collections.abc import Iterable, Mapping
from typing import Any

ALPHA = 0.05  # the level at which a report calls a difference significant

_COUNTS = {"qubits": "qubit", "layers": "layer", "train_rows": "training row"}
_SETTINGS = {"dataset": "", "train_under": "trained under", "test_under": "tested under"}
_NUMBERED = {"sim": "Sim circuit {}", "dijkstra": "Dijkstra ({} neighbours)"}
_MODELS = {
    "qcnn": "QCNN",
    "dilated_qcnn": "Dilated QCNN",
    "dilated_qcnn_published": "Dilated QCNN (as published)",
    "strongly_entangling": "Strongly entangling",
    "hardware_efficient": "Hardware-efficient",
    "iqp": "IQP feature map",
    "zz_feature_map": "ZZ feature map",
    "enc_angle": "Angle encoding",
    "enc_dense": "Dense encoding",
    "enc_iqp": "IQP encoding",
    "enc_reupload": "Re-uploading",
    "qattn_angle": "Angle attention",
    "qattn_iqp": "IQP attention",
    "qattn_reupload": "Re-uploading attention",
    "quantum": "Quantum",
    "quantum_random": "Quantum (random start)",
    "linear": "Linear",
    "mlp": "MLP",
    "cnn": "CNN",
    "baseline": "Linear, unscaled",
    "attention": "Attention",
    "logistic": "Logistic regression",
    "logistic_cos": "Logistic regression on cosines",
    "svm": "SVM",
    "no_circuit": "No circuit",
    "all_columns": "Classical on all columns",
    "csp": "CSP and LDA",
    "mean": "Training mean",
    "last_value": "Last value",
    "published": "Quantum (as published)",
    "isomap": "Isomap",
    "umap": "UMAP",
    "tsne": "t-SNE",
    "laplacian": "Laplacian eigenmaps",
    "diffusion": "Diffusion maps",
    "heat": "Heat method",
    "dijkstra": "Best Dijkstra",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def setting_name(qubits: int, layers: int) -> str:
    return settings_text({"qubits": qubits, "layers": layers})


def settings_text(settings: Mapping[str, Any]) -> str:
    """
    >>> settings_text({"qubits": 4, "whiten": False, "test_under": "noisy"})
    '4 qubits, not whitened, tested under noisy'
    """
    return ", ".join(_setting_text(key, value) for key, value in settings.items())


def _setting_text(key: str, value: Any) -> str:
    if key in _COUNTS:
        return counted(int(value), _COUNTS[key])
    if key == "whiten":
        return "whitened" if value else "not whitened"
    return f"{_SETTINGS.get(key, key.replace('_', ' '))} {value}".strip()


def model_label(name: str) -> str:
    """The readable name of a built-in model or method. Any other name stays as it is.

    >>> model_label("sim_14"), model_label("enc_iqp_rand"), model_label("my_circuit")
    ('Sim circuit 14', 'IQP encoding (random start)', 'my_circuit')
    """
    stem, _, last = name.rpartition("_")
    if last == "rand" and stem in _MODELS:
        return f"{_MODELS[stem]} (random start)"
    if last.isdigit() and stem in _NUMBERED:
        return _NUMBERED[stem].format(last)
    return _MODELS.get(name, name)


def lower_first(label: str) -> str:
    """
    >>> lower_first("Macro F1"), lower_first("ROC-AUC")
    ('macro F1', 'ROC-AUC')
    """
    return label[0].lower() + label[1:] if label[1:2].islower() else label


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def listing(items: Iterable[str]) -> str:
    """
    >>> listing("abc")
    'a, b and c'
    """
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def curve_label(key: str) -> str:
    """
    >>> curve_label("shots"), curve_label("depolarizing.two_qubit")
    ('Shots', 'Depolarizing (two qubit)')
    """
    name, _, part = key.replace("_", " ").replace("readout", "read-out error").partition(".")
    return upper_first(f"{name} ({part})" if part else name)
