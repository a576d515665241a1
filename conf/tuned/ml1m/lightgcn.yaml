model:
  dim: 64
  layers: 2
  lr: 0.02
  reg: 0.001
  batch_size: 65536
searched:
- reg
space:
  reg: [0.0006, 0.001]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 2
seed: 0
valid: 0.220755
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.02
  reg=[0.0006,0.001] layers=2 batch_size=65536'
