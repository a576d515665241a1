model:
  reg: 30.0
searched:
- reg
space:
  reg: [10.0, 30.0, 100.0, 250.0, 500.0, 1000.0]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.063243
note: 'A small grid. Models on this data had unequal budgets, and some had none: reg=[10.0,30.0,100.0,250.0,500.0,1000.0]'
