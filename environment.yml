# In this folder: conda env create -f environment.yml && conda activate featsift && dvc repro
name: featsift
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11,<3.15
  - pip
  - git
  - pip:
      - -r requirements.lock
      - -e .
