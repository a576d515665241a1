model:
  dim: 64
  negative_weight: 0.3
  dropout: 0.3
  lr: 0.01
  batch_size: 256
searched:
- negative_weight
space:
  negative_weight: [0.1, 0.3]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
search: grid
trials: 2
seed: 0
valid: 0.227653
note: 'A small grid. Models on this data had unequal budgets, and some had none: lr=0.01
  negative_weight=[0.1,0.3] dropout=0.3'
