"""Known values: of Sim et al.'s circuits, and of the QCNNs of Park's study."""

import numpy as np
import pytest
from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.config.metrics import METRICS
from qstudy.metrics import measure
from tasks import gate_list


def only(circuit, *names, **settings):
    skip = [name for name in METRICS if name not in names]
    return {name: e.value for name, e in measure(circuit, skip=skip, **settings).estimates.items()}


def convolutions(name, qubits, layers):
    settings = parse_circuit({"builtin": name, "pooling": False, "readout": "z"})
    return gate_list_of(settings, qubits, layers)


@pytest.mark.parametrize(
    ("number", "kl", "meyer_wallach"),
    [
        (1, 0.30, 0),
        (2, 0.29, 159 / 256),
        (4, 0.13, 0.31),
        (9, 0.68, 1),
        (10, 0.23, 3 / 8),
        (14, 0.014, 0.54),
    ],
)
def test_sims_circuits(number, kl, meyer_wallach):
    traced = gate_list(f"sim_{number}")
    settings = {"draws": 20_000, "pairs": 50_000, "input_range": (0, 0)}
    found = only(traced, "expressibility", "meyer_wallach", **settings)
    assert found["expressibility_kl_sim"] == pytest.approx(kl, abs=0.025)
    assert found["meyer_wallach"] == pytest.approx(meyer_wallach, abs=0.01)


@pytest.mark.parametrize(
    ("name", "qubits", "layers", "entanglement", "kl", "ratio"),
    [
        ("qcnn", 4, 1, (0.461, 0.230, 0.381, 0.322), 0.014, 3.21),
        ("dilated_qcnn", 4, 1, (0.332, 0.158, 0, 0.820), 0.081, 3.09),
        ("qcnn", 6, 2, (0.606, 0.423, 0.221, 0.245), 0.028, 4.19),
        ("dilated_qcnn", 6, 2, (0.476, 0.322, 0, 0.554), 0.140, 3.84),
        ("qcnn", 8, 2, (0.639, 0.555, 0.167, 0.184), 0.056, 4.95),
        ("dilated_qcnn", 8, 2, (0.548, 0.467, 0, 0.377), 0.197, 4.48),
    ],
)
def test_the_qcnn_table(name, qubits, layers, entanglement, kl, ratio):
    circuit = convolutions(name, qubits, layers)
    names = "meyer_wallach", "concentratable", "mutual_information"
    found = only(circuit, *names, "expressibility", draws=10_000, pairs=20_000)
    columns = *names[:2], "mutual_information_d1", "mutual_information_d2"
    assert [found[column] for column in columns] == pytest.approx(entanglement, abs=0.015)
    assert found["expressibility_kl"] == pytest.approx(kl, abs=0.015)
    assert only(circuit, "fisher", draws=600)["fisher_ratio"] == pytest.approx(ratio, abs=0.045)


@pytest.mark.parametrize(
    ("name", "by_distance"),
    [
        ("qcnn", [0.221, 0.247, 0.113, 0.113, 0]),
        ("dilated_qcnn_published", [0, 0.596, 0, 0.485, 0]),
    ],
)
def test_mutual_information_by_distance(name, by_distance):
    found = only(convolutions(name, 6, 2), "mutual_information", draws=10_000)
    values = [found[f"mutual_information_d{distance}"] for distance in range(1, 6)]
    assert values == pytest.approx(by_distance, abs=0.015)


def test_standard_errors_match_the_spread_over_seeds():
    circuit = convolutions("dilated_qcnn", 4, 1)
    runs = [measure(circuit, seed, draws=50, pairs=1000).estimates for seed in range(40)]
    for name in ("meyer_wallach", "fisher_ratio", "expressibility_kl", "effective_dimension"):
        values, errors = np.transpose([run[name] for run in runs])
        assert 0.6 < errors.mean() / values.std(ddof=1) < 1.6, name


def test_skipping_a_metric_changes_no_other():
    circuit = convolutions("qcnn", 4, 1)
    everything = only(circuit, *METRICS, draws=5, pairs=50)
    for name in METRICS:
        alone = only(circuit, name, draws=5, pairs=50)
        assert alone.items() < everything.items()
        assert alone
