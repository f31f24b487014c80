# snakemake --configfile examples/own_circuit.yaml -- own_circuit
circuits:
  mine: {file: examples/reuploading.py}
studies:
  own_circuit:
    kind: classify
    dataset: digits
    models: [mine, strongly_entangling, linear]
    qubits: 6
    layers: [1, 3]
