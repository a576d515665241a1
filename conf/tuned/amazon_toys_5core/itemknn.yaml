model:
  k: 50
  shrink: 50
searched:
- k
- shrink
space:
  k: [50, 200, 1000]
  shrink: [0, 50]
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early
search: grid
trials: 6
seed: 0
valid: 0.061151
note: 'A small grid. Models on this data had unequal budgets, and some had none: k=[50,200,1000]
  shrink=[0,50]'
