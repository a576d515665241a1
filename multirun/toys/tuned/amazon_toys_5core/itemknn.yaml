model:
  k: 50
  shrink: 50
searched:
- k
space:
  k:
  - 50
  - 200
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early[patience=12,valid_every=4]
data_fingerprint: 94bb34aa8e98eb5f0c00f791579990df
search: grid
trials: 2
seed: 0
valid: 0.061151
note: k=[50,200] shrink=50
