channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - h5py==3.16.0
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - pennylane==0.45.1
      - pennylane_lightning==0.45.0
      - pydantic==2.14.4
      - qiskit==2.6.3
      - qiskit-aer==0.18.4
      - qiskit-ibm-runtime==0.52.1
      - threadpoolctl==3.8.0
      - torch==2.13.0
      - urllib3==2.8.1
