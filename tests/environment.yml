# What the Python package, the end-to-end tests and the Python linters need. ./dev installs it into .env/tests.
name: cenote-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - arviz=1.3.0
  - h5netcdf=1.8.1
  - h5py=3.16.0
  - pandas=3.0.6
  - polars=1.44.2
  - openpyxl=3.1.5
  - fastparquet=2025.12.0
  - nanobind=2.12.0
  - nbclient=0.11.0
  - ipykernel=7.4.0
  - distributed=2026.8.0
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - ruff=0.16.9
  - mypy=1.20.0
  - pip
  - pip:
      - cmdstanpy==2.0.0 # conda-forge's brings all of CmdStan, and the tests need only its reader
