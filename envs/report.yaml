channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - h5py==3.16.0
      - Jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.5.5
      - pandas==3.1.2
      - pillow==13.1.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic_core==2.50.5
      - PyYAML==6.0.5
      - scipy==1.18.1
