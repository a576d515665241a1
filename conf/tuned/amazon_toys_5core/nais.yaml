model:
  dim: 64
  attention_dim: 32
  beta: 0.5
  lr: 0.01
  reg: 2.0e-06
  layer_reg: 0.1
  batch_size: 8192
searched:
- reg
space:
  reg: [2.0e-06, 1.0e-05]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
loss: bce
search: grid
trials: 2
seed: 0
valid: 0.043387
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.01
  reg=[2e-6,1e-5] layer_reg=0.1 beta=0.5 batch_size=8192'
