channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - h5py==3.16.0
      - llvmlite==0.50.0
      - mne==1.13.2
      - numba==0.68.1
      - numpy==2.4.6
      - pillow==13.0.0
      - pydantic==2.14.4
      - requests==2.34.2
      - scikit-learn==1.9.1
      - tenacity==9.2.1
