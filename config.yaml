# Every key, with its default: docs/configuration.md
studies:
  digits:
    kind: classify
    quickstart: true
    dataset: digits
    models: [qcnn, dilated_qcnn, linear, mlp]
    qubits: 8
    layers: 2
    seeds: [2024, 2025, 2026]
