model:
  k: 200
  alpha: 0.5
  beta: 0.2
searched:
- beta
space:
  beta:
  - 0.0
  - 0.2
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early[patience=12,valid_every=4]
data_fingerprint: 94bb34aa8e98eb5f0c00f791579990df
search: grid
trials: 2
seed: 0
valid: 0.063832
note: beta=[0.0,0.2] alpha=0.5 k=200
