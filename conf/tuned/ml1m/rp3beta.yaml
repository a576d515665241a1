model:
  k: 200
  alpha: 0.75
  beta: 0.6
searched:
- alpha
- beta
space:
  alpha: [0.75, 1.0]
  beta: [0.4, 0.6, 0.8]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.212918
note: 'A small grid. Models on this data had unequal budgets, and some had none: alpha=[0.75,1.0]
  beta=[0.4,0.6,0.8] k=200'
