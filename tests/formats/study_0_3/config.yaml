datasets:
  plants: {kind: table, path: plants.csv, label: y}
  pictures: {kind: arrays, path: pictures.npz, images: true}
  ball: {kind: sphere, points: 60}
studies:
  table: {kind: classify, dataset: plants, models: [enc_iqp, qattn_angle, mlp, attention, logistic_cos], qubits: 2, layers: 1, seeds: [1, 2], precision: float64, training: {epochs: 4, batch_size: 8, dropout: 0.2, plateau: 1, weight_decay: 0.001}}
  joint: {kind: classify, dataset: pictures, models: [qcnn], controls: [], qubits: 2, layers: 1, seeds: 1, training: {epochs: 2}}
  pretrained: {kind: classify, dataset: pictures, front_end: pretrained, models: [cnn, svm], controls: [], qubits: 2, layers: 1, seeds: 1, pretraining: {epochs: 2}}
  device: {kind: hardware, study: table, models: enc_iqp, rows_per_class: 2, shots: 32, backend: fake_manila}
  grid: {kind: metrics, circuits: [qcnn], qubits: 2, layers: 1, seeds: 1, pairs: 20, draws: 4}
  scan: {kind: trainability, circuits: enc_angle, dataset: plants, qubits: 2, layers: 1, seeds: 1, draws: 4}
  surface: {kind: manifold, dataset: ball}
