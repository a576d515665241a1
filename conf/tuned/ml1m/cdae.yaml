model:
  dim: 64
  dropout: 0.5
  lr: 0.005
  reg: 0.0015
  batch_size: 256
searched:
- reg
space:
  reg: [0.0003, 0.0015]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
search: grid
trials: 2
seed: 0
valid: 0.219032
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.005
  reg=[0.0003,0.0015] dropout=0.5'
