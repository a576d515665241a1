model:
  dim: 64
  reg: 0.006
  negative_weight: 0.3
  sweeps: 12
searched:
- reg
- negative_weight
space:
  reg: [0.002, 0.006, 0.02]
  negative_weight: [0.1, 0.3]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.226772
note: 'A small grid. Models on this data had unequal budgets, and some had none: reg=[0.002,0.006,0.02]
  negative_weight=[0.1,0.3]'
