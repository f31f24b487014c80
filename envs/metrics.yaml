channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - h5py==3.16.0
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.5.5
      - pydantic==2.14.4
      - pydantic_core==2.50.5
      - scipy==1.18.1
      - threadpoolctl==3.8.0
