model:
  dim: 64
  layers: 3
  lr: 0.02
  reg: 0.0005
  batch_size: 16384
searched:
- reg
space:
  reg: [0.0005, 0.003]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
loss: bpr
search: grid
trials: 2
seed: 0
valid: 0.048369
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.02
  reg=[0.0005,0.003] layers=3 batch_size=16384'
