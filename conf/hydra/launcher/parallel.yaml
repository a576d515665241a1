# Several workers on this machine, which share its cores and GPUs.
_target_: hydra_plugins.recbench_launchers.ParallelLauncher
n_jobs: -1  # workers_per_gpu on each GPU, or without GPUs one per core
workers_per_gpu: auto  # 1 to 8, by the size of the fits. Each gets an equal share of the card's memory

# The other keys of the stock launcher. To change one, choose hydra/launcher=joblib.
backend: null
prefer: processes
require: null
verbose: 0
timeout: null
pre_dispatch: 2*n_jobs
batch_size: auto
temp_folder: null
max_nbytes: null
mmap_mode: r
