# One Slurm job per fit. Every key of Hydra's submitit launcher works: partition, account, qos ...
defaults:
  - submitit_slurm

gpus_per_node: 1  # 0 on a cluster without GPUs
workers_per_gpu: 1  # fits that share one job and its GPU. Raise the next two with it
cpus_per_task: 2
mem_gb: 15
timeout_min: 240
max_num_timeout: 20  # how often a job is requeued at its time limit
