datasets:
  tumours:
    kind: table
    path: tumours.csv
    label: diagnosis
    credit: Breast Cancer Wisconsin (Wolberg, Street and Mangasarian, 1995), cut to 10 % malignant

circuits:
  mine: {file: reuploading.py, start: {scales: ones}}

models:
  forest: {sklearn: sklearn.ensemble.RandomForestClassifier, settings: {max_depth: [3, null]}}
  boosting: {sklearn: sklearn.ensemble.GradientBoostingClassifier, settings: {max_depth: [1, 3]}}

studies:
  cancer:
    kind: classify
    dataset: tumours
    models: [mine, forest, boosting]
    labels: {mine: Re-uploading, forest: Random forest, boosting: Boosting}
    score: roc_auc
    split: {folds: 5, limits: {train: [60, 120, 260]}}
    qubits: 4
    layers: 2
    seeds: [1, 2]
