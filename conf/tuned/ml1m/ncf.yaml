model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.005
  reg: 0.005
  layer_reg: 0.03
  batch_size: 32768
searched:
- layer_reg
space:
  layer_reg: [0.0, 0.03]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 2
seed: 0
valid: 0.193426
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.005
  reg=0.005 layer_reg=[0.0,0.03] batch_size=32768'
