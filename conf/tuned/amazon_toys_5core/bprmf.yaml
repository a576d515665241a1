model:
  dim: 64
  lr: 0.01
  reg: 0.005
  batch_size: 8192
searched:
- reg
space:
  reg: [0.005, 0.02]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
loss: bpr
search: grid
trials: 2
seed: 0
valid: 0.044005
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.01
  reg=[0.005,0.02] batch_size=8192'
