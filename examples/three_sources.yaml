# snakemake --configfile examples/three_sources.yaml -- three_sources
circuits:
  from_qiskit: {file: examples/su2.py, input_names: []}
  from_qasm: {file: examples/ladder.qasm, input_names: []}
studies:
  three_sources:
    kind: metrics
    circuits: [from_qiskit, from_qasm, sim_14]
    qubits: 4
    layers: 1
    seeds: [1, 2]
    input_range: [0, 0]    # leaves sim_14 without its encoding, as the other two are
