# `qstudy run` runs every study below, and `qstudy run -n` shows what it would do.
datasets:
  # mine: {kind: table, path: my_table.csv, label: my_label_column}

circuits:
  # my_circuit: {file: my_circuit.py}    # PennyLane or Qiskit; or a .qasm file

studies:
  first:
    kind: classify
    dataset: digits
    models: [enc_angle, mlp]
    qubits: 6
    layers: 1
    seeds: [1, 2, 3]

  # device: {kind: hardware, study: first, backend: fake_fez}    # simulated, with a device's noise
