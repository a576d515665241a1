model:
  dim: 64
  lr: 0.005
  reg: 0.01
  batch_size: 32768
searched:
- reg
space:
  reg: [0.01, 0.015]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 2
seed: 0
valid: 0.208763
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.005
  reg=[0.01,0.015] batch_size=32768'
