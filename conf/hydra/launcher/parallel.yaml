# Several workers on this machine, which share its cores and GPUs.
defaults:
  - joblib

n_jobs: -1  # one per GPU, or without GPUs one per core
