model:
  dim: 64
  reg: 0.01
  negative_weight: 0.01
  sweeps: 12
searched:
- reg
- negative_weight
space:
  reg: [0.002, 0.01, 0.05]
  negative_weight: [0.01, 0.1]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.046041
note: 'A small grid. Models on this data had unequal budgets, and some had none: reg=[0.002,0.01,0.05]
  negative_weight=[0.01,0.1]'
