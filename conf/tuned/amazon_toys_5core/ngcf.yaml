model:
  dim: 64
  layers: 3
  dropout: 0.1
  lr: 0.005
  reg: 0.002
  batch_size: 16384
searched:
- reg
space:
  reg: [0.0001, 0.002]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
loss: bpr
search: grid
trials: 2
seed: 0
valid: 0.036828
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.005
  reg=[0.0001,0.002] dropout=0.1 batch_size=16384'
