model:
  reg: 500.0
searched:
- reg
space:
  reg: [100.0, 250.0, 500.0, 1000.0, 2000.0, 4000.0]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.233707
note: 'A small grid. Models on this data had unequal budgets, and some had none: reg=[100.0,250.0,500.0,1000.0,2000.0,4000.0]'
