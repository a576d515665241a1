defaults:
  - _self_
  - filter: core5
  - split: to_rs
  - sampling: full
  - search: none
  - model: lightgcn
  - logger: wandb
  - data: demo  # after filter and split, so that a data set can change their defaults
  - study: null
  - override hydra/sweeper: fits
  - override hydra/job_logging: stdout  # which a job sends to its run.log

seed: 0
cutoffs: [10]
cache: true  # keep splits and fits in RECBENCH_CACHE_DIR, else in multirun/.cache
tuned: true  # use tuned/<data>/<model>.yaml where there is one

trainer:
  max_epochs: 500
  patience: 20  # epochs without a better validation score before a fit stops
  valid_every: 1  # epochs between validations
  valid_users: 20000  # validate on a fixed sample of at most this many users; null takes all
  accelerator: auto
  checkpoint_seconds: 120
  replay: false  # auto replays training steps as CUDA graphs, on a GPU

hydra:
  job:
    name: recbench
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S}
  sweep:
    dir: multirun/${now:%Y-%m-%d_%H-%M-%S}
  hydra_logging:
    loggers:  # a sweep shows its own progress, so launchers need not list their jobs
      hydra: {level: WARNING}
      hydra_plugins: {level: WARNING}
      fontTools: {level: WARNING}  # it would list every glyph of the report's figures
      matplotlib: {level: WARNING}
