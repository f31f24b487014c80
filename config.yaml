# Every key, with its default: docs/configuration.md. The shipped studies: docs/studies.md.
datasets:
  # To use a mirror or a copy on disk, add a source, as in
  # fashion_mnist: {source: /usr/share/datasets/fashion-mnist}
  eeg: {subjects: 50, rate: 16}
  eeg_rhythms: {kind: eeg, subjects: 50, rate: 80, band: [8, 30]}
  small_roll: {kind: swiss_roll, points: 1500}
  sphere: {points: 1000}
  regular_sphere: {points: 1000}
  linearly_separable_2: {kind: linearly_separable, features: 2}
  linearly_separable_3: {kind: linearly_separable, features: 3}
  linearly_separable_4: {kind: linearly_separable, features: 4}
  linearly_separable_5: {kind: linearly_separable, features: 5}
  linearly_separable_6: {kind: linearly_separable, features: 6}
  hidden_manifold_2: {kind: hidden_manifold, features: 2}
  hidden_manifold_3: {kind: hidden_manifold, features: 3}
  hidden_manifold_4: {kind: hidden_manifold, features: 4}
  hidden_manifold_5: {kind: hidden_manifold, features: 5}
  hidden_manifold_6: {kind: hidden_manifold, features: 6}
  two_curves_2: {kind: two_curves, features: 2}
  two_curves_3: {kind: two_curves, features: 3}
  two_curves_4: {kind: two_curves, features: 4}
  two_curves_5: {kind: two_curves, features: 5}
  two_curves_6: {kind: two_curves, features: 6}

circuits:
  # Park's study measures the convolutions alone, and classifies from one number.
  qcnn_conv: {builtin: qcnn, pooling: false, readout: z, label: QCNN without pooling}
  dilated_conv: {builtin: dilated_qcnn, pooling: false, readout: z, label: Dilated QCNN without pooling}
  qcnn_z: {builtin: qcnn, readout: first_z, label: One-output QCNN}
  dilated_z: {builtin: dilated_qcnn, readout: first_z, label: One-output dilated QCNN}
  enc_reupload_half: {builtin: enc_reupload, input_scale: 0.5, label: Re-uploading (half scale)}

  # Of the study `benchmark`. Each list under `settings` is searched.
  circuit_centric:
    label: Circuit-centric
    file: &circuits published/benchmark_circuits.py
    function: circuit_centric
    settings: {copies: [1, 2, 3], layers: [1, 5, 10]}
    features: &unscaled {scaling: none}
    head: bias
  data_reuploading:
    label: Data re-uploading
    file: *circuits
    function: data_reuploading
    settings: {layers: [1, 5, 10, 15], read: [single, half, full]}
    start: unit
    head: weighted_fidelity
  dressed:
    label: Dressed circuit
    file: *circuits
    function: dressed
    settings: {layers: [1, 5, 10, 15]}
    features: {standardise: true, scaling: none}
    start: {dense: scaled}
    head: matrix
  iqp_variational:
    label: IQP variational
    file: *circuits
    function: iqp_variational
    settings: {layers: [1, 5, 10, 15], repeats: [1, 5, 10]}
    head: none
  tree_tensor:
    label: Tree tensor
    file: *circuits
    function: tree_tensor
    features: *unscaled
    head: bias
  separable_variational:
    label: Separable variational
    file: *circuits
    function: separable_variational
    settings: {layers: [1, 3, 5, 10]}
    head: none
  iqp_embedding: {builtin: iqp, settings: {layers: [1, 5, 10]}, label: IQP embedding}
  heisenberg_embedding:
    label: Heisenberg embedding
    file: *circuits
    function: heisenberg_embedding
    settings: {time: [0.01, 0.1, 1], layers: [1, 3, 5]}
  separable_embedding:
    label: Separable embedding
    file: *circuits
    function: separable_embedding
    settings: {layers: [1, 3, 5, 10]}

models:
  # Of the study `benchmark`.
  iqp_kernel:
    label: IQP kernel
    kernel: fidelity
    circuit: iqp_embedding
    settings: &svm {C: [0.1, 1, 10, 100], bandwidth: 1}
  projected_kernel:
    label: Projected kernel
    kernel: projected
    circuit: heisenberg_embedding
    settings: {<<: *svm, gamma: [0.1, 1, 10]}
  separable_kernel:
    label: Separable kernel
    kernel: fidelity
    circuit: separable_embedding
    settings: *svm
  sklearn_mlp:
    label: MLP
    file: published/benchmark_models.py
    function: mlp
    features: *unscaled
    settings:
      alpha: [0.01, 0.001, 0.0001]
      hidden_layer_sizes: [[100], [10, 10, 10, 10], [50, 10, 5]]
      learning_rate_init: [0.001, 0.01, 0.1]
  svc:
    label: SVC
    file: published/benchmark_models.py
    function: svc
    features: *unscaled
    settings: {C: [0.1, 1, 10, 100], gamma: [0.001, 0.01, 0.1, 1]}

conditions:
  noisy: &noisy {depolarizing: 0.03, amplitude_damping: 0.03, readout: 0.02}
  strength: {depolarizing: [0, 0.003, 0.01, 0.03, 0.1]}
  noiseless: {shots: &shots [4, 16, 64, 256, 1024]}
  with_noise: {<<: *noisy, shots: *shots}

studies:
  # Small studies that need no download.
  digits:
    kind: classify
    quickstart: true
    dataset: digits
    models: [qcnn, dilated_qcnn, linear, mlp]
    qubits: 8
    layers: 2
    seeds: [2024, 2025, 2026]

  encodings:
    kind: classify
    quickstart: true
    dataset: digits
    models: [enc_angle, enc_dense, enc_iqp, enc_reupload]
    controls: no_circuit
    layers: 1
    seeds: [1, 2]
    skip: &entanglement [meyer_wallach, concentratable, mutual_information, bipartite_entropy]

  rehearsal:
    kind: hardware
    quickstart: true
    study: encodings
    models: [enc_angle, enc_iqp]
    rows_per_class: 10

  small_scan:
    kind: trainability
    quickstart: true
    circuits: enc_angle
    qubits: [8, 40]
    layers: 1
    seeds: 1

  small_overview: {kind: overview, quickstart: true, studies: encodings}

  small_manifold:
    kind: manifold
    quickstart: true
    dataset: small_roll
    methods: [quantum, isomap]
    paths: [[0, 1]]

  small_grid:
    kind: metrics
    quickstart: true
    circuits: [qcnn_conv, dilated_conv]
    qubits: [4, 6]
    layers: 2
    seeds: [2024, 2025, 2026]

  # Does training under noise help, and how much noise and how few shots do the encodings bear?
  noise:
    kind: classify
    dataset: digits
    models: [enc_angle, enc_dense, enc_iqp, enc_reupload]
    controls: [no_circuit]
    layers: 2
    seeds: [1, 2, 3, 4, 5]
    train_under: [exact, noisy]
    test_under: [exact, noisy, strength, noiseless, with_noise]
    skip: *entanglement

  # QCNN against dilated QCNN (J. Park).
  circuit_metrics:
    kind: metrics
    circuits: [qcnn_conv, dilated_conv]
    qubits: [6, 8, 10, 12]
    layers: [1, 2, 3]
    seeds: [2024, 2025, 2026, 2027, 2028]
    draws: 100

  cifar10: &qcnn_study
    kind: classify
    dataset: cifar10
    models: [qcnn, dilated_qcnn, qcnn_z, dilated_z]
    qubits: 8
    layers: 2
    seeds: [2024, 2025, 2026]
    split: {held_out: both}
    training: &qcnn_training
      epochs: 50
      patience: 10
      plateau: 5
      batch_size: 32
      learning_rate: 0.001
      circuit_learning_rate: 0.001
      front_end_learning_rate: 0.001
      weight_decay: 0.0001

  coco: &coco_study
    <<: *qcnn_study
    dataset: coco
    score: accuracy
    split: {held_out: both, limits: {train: 50000, even_classes: true}}
    training: {<<: *qcnn_training, batch_size: 16}

  # On large images the published rate saturates the front end; this takes the default.
  coco_corrected:
    <<: *coco_study
    training: {<<: *qcnn_training, batch_size: 16, front_end_learning_rate: null}

  mnist: {<<: *qcnn_study, dataset: mnist}

  eeg: &eeg_study
    <<: *qcnn_study
    dataset: eeg
    split: {validation: 0.15, test: 0.15}

  # The published 16 samples a second leave out the motor rhythms; this keeps them.
  eeg_corrected:
    <<: *eeg_study
    dataset: eeg_rhythms
    controls: [no_entanglement, frozen, no_circuit, all_columns, csp]
    training: {<<: *qcnn_training, front_end_learning_rate: null}

  # CNN, PCA and a variational classifier.
  fashion_mnist: &fashion_study
    kind: classify
    dataset: fashion_mnist
    front_end: pretrained
    models: [strongly_entangling, mlp, cnn]
    qubits: 4
    layers: 4
    split: {validation: 0.1}
    features: {max_angle: 3.141592653589793}
    training:
      epochs: 20
      patience: 5
      monitor: loss
      batch_size: 8
      learning_rate: 0.0001
      circuit_learning_rate: 0.0001
      dropout: 0.3
      circuit_start: uniform
    overrides:
      mlp: {epochs: 10, patience: 10, batch_size: 32, learning_rate: 0.001, dropout: 0.5}

  fashion_mnist_3:
    <<: *fashion_study
    split: {validation: 0.1, classes: [T-shirt, Dress, Shirt]}

  # A narrower range, and the same settings to choose from for every model.
  fashion_mnist_tuned:
    <<: *fashion_study
    features: {}
    training:
      epochs: 20
      patience: 5
      monitor: loss
      batch_size: 64
      learning_rate: [0.003, 0.03]
      dropout: [0, 0.3]
      circuit_start: uniform
    overrides: {}

  # Four encodings for sentiment (K. G. Gündüz).
  imdb: &sentiment_study
    kind: classify
    dataset: imdb
    models: [enc_angle, enc_dense, enc_iqp, enc_reupload, baseline, attention]
    qubits: 8
    layers: 1
    seeds: [42, 123, 456, 789, 2024]
    split:
      validation: 0.1
      limits: &rows {train: 2000, validation: 500, test: 2000, even_classes: true}
    features: {scaling: sigmoid, fit_on: all}
    training: &sentiment_training
      epochs: 30
      patience: 10
      plateau: 6
      plateau_monitor: loss
      batch_size: 16
      learning_rate: 0.001
      circuit_learning_rate: 0.05
      weight_decay: 0.0001
      circuit_start: zero
    overrides: {baseline: {batch_size: 64}, attention: {batch_size: 64}}

  # As published, the test rows are phrases of the training sentences.
  sst2:
    <<: *sentiment_study
    dataset: sst2
    seeds: 42
    split: {held_out: validation, test: 0.142857, limits: *rows}

  imdb_variants:
    <<: *sentiment_study
    models: [qattn_angle, qattn_iqp, qattn_reupload, enc_angle_rand, enc_reupload_half, logistic_cos]
    controls: no_circuit
    overrides: {}
    skip: *entanglement

  imdb_scaling:
    <<: *sentiment_study
    models: [enc_angle, enc_dense, enc_iqp, enc_reupload]
    features: {scaling: [sigmoid, none, minmax], whiten: [false, true], fit_on: all}
    controls: []
    overrides: {}
    skip: *entanglement

  # Whitened features, a small start, equal batches, rates chosen on validation, all test rows.
  imdb_corrected: &corrected_study
    <<: *sentiment_study
    split: {validation: 0.1, limits: {train: 2000, validation: 500, even_classes: true}}
    features: {scaling: sigmoid, whiten: true, fit_on: all}
    training: {<<: *sentiment_training, circuit_start: small, learning_rate: [0.001, 0.01]}
    overrides: {}

  sst2_corrected: {<<: *corrected_study, dataset: sst2}

  trainability:
    kind: trainability
    circuits: [enc_angle, enc_dense, enc_iqp, enc_reupload]
    qubits: [4, 6, 8, 10]
    layers: [1, 2, 3]
    seeds: 42
    features: {scaling: sigmoid, whiten: true}

  # Simulated. For a real device, see docs/hardware.md.
  ibm: {kind: hardware, study: imdb, backend: fake_fez, rows_per_class: 5, shots: 4096}

  sentiment: {kind: overview, studies: [imdb, sst2], trainability: trainability}

  # Quantum manifold learning (Kumar and Sarovar).
  swiss_roll:
    kind: manifold
    dataset: swiss_roll
    methods: [quantum, published, isomap, umap, tsne, laplacian, diffusion]
    seeds: 10
    published: {logepsilon: -5, alpha: 0.2, dt: 0.05, nProp: 10, nColl: 12, prob_thresh: 0.3}

  sphere:
    kind: manifold
    dataset: [regular_sphere, sphere]
    methods: [quantum, published, heat, dijkstra_6, dijkstra_10, dijkstra_15, dijkstra_30, dijkstra_60]
    dimensions: 3
    paths: [[50, 950], [150, 750]]
    published: {logepsilon: -4.5, alpha: 1, dt: 0.1, nProp: 15, nColl: 20}

  # Eleven models on fifteen data sets (Bowles, Ahmed and Schuld). See docs/benchmark.md.
  benchmark:
    kind: classify
    models:
      - circuit_centric
      - data_reuploading
      - dressed
      - iqp_variational
      - tree_tensor
      - iqp_kernel
      - projected_kernel
      - separable_variational
      - separable_kernel
      - sklearn_mlp
      - svc
    dataset:
      - linearly_separable_2
      - linearly_separable_3
      - linearly_separable_4
      - linearly_separable_5
      - linearly_separable_6
      - hidden_manifold_2
      - hidden_manifold_3
      - hidden_manifold_4
      - hidden_manifold_5
      - hidden_manifold_6
      - two_curves_2
      - two_curves_3
      - two_curves_4
      - two_curves_5
      - two_curves_6
    controls: []
    qubits: columns
    layers: 1
    seeds: [1, 2, 3, 4, 5]
    score: accuracy
    features: {standardise: false, reducer: none, clip: false}
    tuning: {folds: 5, shuffle: false, once: true, ties: first}
    training:
      batch_size: 32
      epoch_steps: 200
      epochs: 50
      convergence: 200
      learning_rate: [0.001, 0.01, 0.1]
      circuit_learning_rate: null
      circuit_start: uniform
    overrides:
      circuit_centric: &squared {loss: squared_error}
      data_reuploading: *squared
      tree_tensor: *squared
      iqp_variational: {loss: hinge}
      dressed: {epochs: 500}
    precision: float64
    skip: *entanglement
