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
  - scikit-learn=1.9.1
  - numpyro=0.21.0
  - jax=0.10.2
  - jaxlib=0.10.2
  - pyarrow=24.0.0 # for nutpie; PyPI's loads the system's C++ library, on which JAX crashes
  - r-lme4=2.0
  - hyperfine=1.20.0
  - time=1.10 # GNU time, for peak memory
  - optuna=4.8.0
  - pip
