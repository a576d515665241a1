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
