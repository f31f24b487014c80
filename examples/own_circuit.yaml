# snakemake --configfile examples/own_circuit.yaml -- own_circuit
circuits:
  mine: {file: examples/cancer/reuploading.py}
studies:
  own_circuit:
    kind: classify
    dataset: digits
    models: [mine, linear]
    controls: frozen
    qubits: 6
    layers: 3
    seeds: [1, 2]
