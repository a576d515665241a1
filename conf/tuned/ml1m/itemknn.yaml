model:
  k: 400
  shrink: 0
searched:
- k
- shrink
space:
  k: [30, 100, 400]
  shrink: [0, 50]
protocol:
  data: ml1m
  filter: none
  split: ro_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.197383
note: 'A small grid. Models on this data had unequal budgets, and some had none: k=[30,100,400]
  shrink=[0,50]'
