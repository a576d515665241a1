model:
  dim: 64
  alpha: 0.5
  lr: 0.01
  reg: 2.0e-06
  batch_size: 65536
searched:
- reg
space:
  reg: [5.0e-07, 2.0e-06]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 2
seed: 0
valid: 0.213168
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.01
  reg=[5e-7,2e-6] alpha=0.5 batch_size=65536'
