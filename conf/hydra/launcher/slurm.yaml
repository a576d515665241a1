# One Slurm job per fit. The keys are those of Hydra's submitit launcher, and workers_per_gpu.
_target_: hydra_plugins.recbench_launchers.SlurmLauncher

partition: null  # the group of nodes that runs the jobs
account: null  # who pays for them
qos: null
constraint: null
exclude: null

gpus_per_node: 1  # 0 on a cluster without GPUs
workers_per_gpu: 1  # fits that share one job and its GPU. Raise the next two with it
cpus_per_task: 2  # for each job
mem_gb: 15  # for each job
gres: null  # a type of GPU, as in gpu:a100:1
gpus_per_task: null
cpus_per_gpu: null
mem_per_gpu: null
mem_per_cpu: null
nodes: 1
tasks_per_node: 1

timeout_min: 240  # the time limit of each job
max_num_timeout: 20  # how often a job is requeued at its time limit
signal_delay_s: 120  # how long before that limit it is requeued
array_parallelism: 256  # the most jobs that run at once

name: ${hydra.job.name}
comment: null
setup: null  # shell lines to run first, as in ["module load cuda"]
additional_parameters: {}  # any other option of sbatch
submitit_folder: ${hydra.sweep.dir}/.submitit/%j
stderr_to_stdout: false
