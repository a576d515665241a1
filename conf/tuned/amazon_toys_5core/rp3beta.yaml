model:
  k: 200
  alpha: 0.5
  beta: 0.2
searched:
- alpha
- beta
space:
  alpha: [0.5, 1.0]
  beta: [0.0, 0.2, 0.4]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.063832
note: 'A small grid. Models on this data had unequal budgets, and some had none: alpha=[0.5,1.0]
  beta=[0.0,0.2,0.4] k=200'
