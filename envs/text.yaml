channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - h5py==3.16.0
      - numpy==2.5.5
      - pillow==13.1.0
      - pydantic==2.14.4
      - pydantic_core==2.50.5
      - safetensors==0.8.0
      - torch==2.16.0
      - transformers==5.27.1
