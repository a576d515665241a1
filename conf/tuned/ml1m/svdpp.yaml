model:
  dim: 64
  lr: 0.01
  reg: 3.0e-06
  batch_size: 65536
searched:
- reg
space:
  reg: [1.0e-06, 3.0e-06]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 2
seed: 0
valid: 0.216536
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.01
  reg=[1e-6,3e-6] batch_size=65536'
