model:
  dim: 64
  layers: 3
  dropout: 0.0
  lr: 0.004
  reg: 0.006
  batch_size: 32768
searched:
- reg
space:
  reg: [0.0003, 0.001, 0.006, 0.012]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.206343
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.004
  reg=[0.0003,0.001,0.006,0.012] dropout=0.0 batch_size=32768'
