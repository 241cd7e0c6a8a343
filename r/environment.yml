# What checks and lints the R package. ./dev r installs it into .env/r.
name: cenote-r
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.5
  - r-posterior
  - r-loo
  - r-lintr
