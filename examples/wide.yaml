# snakemake --configfile examples/wide.yaml -- wide
studies:
  wide:
    kind: metrics
    circuits: [enc_iqp]
    qubits: [10, 100]
    layers: 1
    seeds: 1
    draws: 20
    # These need the whole state. The effective dimension and volume need only light cones.
    skip: [meyer_wallach, concentratable, mutual_information, bipartite_entropy, expressibility, fisher]
