# Every key, with its default: docs/configuration.md
circuits:
  # Park's study measures the convolutions alone.
  qcnn_conv: {builtin: qcnn, pooling: false, readout: z}
  dilated_conv: {builtin: dilated_qcnn, pooling: false, readout: z}

studies:
  digits:
    kind: classify
    quickstart: true
    dataset: digits
    models: [qcnn, dilated_qcnn, linear, mlp]
    qubits: 8
    layers: 2
    seeds: [2024, 2025, 2026]

  small_grid:
    kind: metrics
    quickstart: true
    circuits: [qcnn_conv, dilated_conv]
    qubits: [4, 6]
    layers: 2
    seeds: [2024, 2025, 2026]

  circuit_metrics:
    kind: metrics
    circuits: [qcnn_conv, dilated_conv]
    qubits: [6, 8, 10, 12]
    layers: [1, 2, 3]
    seeds: [2024, 2025, 2026, 2027, 2028]
    draws: 100
