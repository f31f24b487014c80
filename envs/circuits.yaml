channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - autoray==0.8.4
      - h5py==3.16.0
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - pennylane==0.45.1
      - pennylane_lightning==0.45.0
      - pydantic==2.14.4
      - scikit-learn==1.9.1
      - torch==2.13.0
