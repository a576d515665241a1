defaults:
  - _self_
  - filter: core5
  - split: to_rs
  - sampling: full
  - search: auto
  - model: lightgcn
  - logger: wandb
  - data: demo  # after filter and split, so that a data set can change their defaults
  - study: null
  - override hydra/sweeper: fits
  - override hydra/job_logging: stdout  # which a job sends to its run.log

seed: 0  # split.seed and sampling.seed follow it
cutoffs: [10]  # the k of each top-k metric
metrics: []  # more metrics, by the names of their files in metric/
refit: auto  # true fits again on train plus validation; auto does beside sequential models
cache: true  # keep splits and fits in RECBENCH_CACHE_DIR, else in multirun/.cache
save: none  # tested keeps the tested model in the run folder; all fits it on every row first
tuned: true  # use tuned/<data>/<model>.yaml where it holds

settle:  # in a sweep, add seeds wherever this claim is undecided
  claim: null  # add seeds until this is decided, as in "lightgcn>ease"
  margin: 0.02  # a gap below this share of the rival's score does not matter
  max_seeds: 20  # the most seeds that settling runs

trainer:
  max_epochs: 500  # the most epochs of a fit
  patience: 20  # epochs without a better validation score before a fit stops
  valid_every: auto  # epochs between validations; auto is 1 to 5, by the catalogue's size
  valid_users: 20000  # validate on a fixed sample of at most this many users, or cases; null takes all
  monitor: ndcg@10  # the validation metric of stopping and search, such as recall@20
  accelerator: auto  # cpu or gpu insists on one
  checkpoint_seconds: 120  # how often a running fit is saved
  replay: auto  # a GPU replays training steps as CUDA graphs; false turns that off
  # These are the arguments of Lightning's Trainer.
  precision: 32-true  # or bf16-mixed, 16-mixed
  gradient_clip_val: null
  gradient_clip_algorithm: norm
  accumulate_grad_batches: 1
  min_epochs: null
  min_steps: null
  max_steps: -1
  max_time: null
  limit_train_batches: null
  fast_dev_run: false
  deterministic: false
  benchmark: false
  callbacks: null  # a list, or a dict by name, of configs with a _target_
  check_val_every_n_epoch: null  # another name for valid_every
  log_every_n_steps: 50
  num_sanity_val_steps: 0
  detect_anomaly: false
  profiler: null
  enable_progress_bar: false
  enable_model_summary: false
  default_root_dir: null  # where callbacks write; null means lightning/ in the run folder
  devices: 1  # a fit uses one device
  num_nodes: 1
  strategy: auto

hydra:
  job:
    name: recbench
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S}  # a single run's folder
  sweep:
    dir: multirun/${now:%Y-%m-%d_%H-%M-%S}  # a sweep's folder
  hydra_logging:
    loggers:  # a sweep shows its own progress, so launchers need not list their jobs
      hydra: {level: WARNING}
      hydra_plugins: {level: WARNING}
      fontTools: {level: WARNING}  # it would list every glyph of the report's figures
      matplotlib: {level: WARNING}
      httpx: {level: WARNING}  # it would list every request for a text encoder
      httpx2: {level: WARNING}
      sentence_transformers: {level: WARNING}
