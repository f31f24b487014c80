datasets:
  sunspots:
    kind: table
    path: sunspots.csv
    label: spots
    time: year
    lags: 4
    credit: Yearly sunspot numbers, 1700 to 2008 (National Geophysical Data Center)

studies:
  progression:
    kind: regress
    dataset: diabetes
    models: [enc_angle, mlp]
    split: {folds: 5}
    qubits: 4
    layers: 2
    seeds: [1, 2]

  forecast:
    kind: regress
    dataset: sunspots
    models: [enc_angle, mlp]
    score: rmse
    split: {folds: 3}
    qubits: 4
    layers: 2
    seeds: [1, 2]

  device: {kind: hardware, study: progression, backend: fake_fez}
