datasets:
  photos:
    kind: images
    path: photos
    encoder: timm/resnet18.a1_in1k
    credit: Tiles of two photos by danielbuechele and vultilion (CC BY 2.0)

studies:
  scenes:
    kind: classify
    dataset: photos
    models: [strongly_entangling, linear]
    qubits: 4
    layers: 2
    seeds: [1, 2, 3]
