# Several workers on this machine, which share its cores and GPUs.
defaults:
  - joblib

n_jobs: -1  # workers_per_gpu on each GPU, or without GPUs one per core
workers_per_gpu: 1  # 4 to 8 suit small fits. Each gets an equal share of the card's memory
