model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.003
  reg: 0.02
  layer_reg: 0.0
  batch_size: 16384
searched:
- lr
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 2
seed: 0
valid: 0.180088
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=[0.0007,0.003]
  reg=0.02 batch_size=16384'
