# The peers that ./dev bench races. It installs them into .env/bench.
name: cenote-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cmdstan=2.39.0
  - cmdstanpy=1.3.0
  - arviz=1.3.0
  - h5netcdf=1.8.1
  - h5py=3.16.0
  - pandas=3.0.6
