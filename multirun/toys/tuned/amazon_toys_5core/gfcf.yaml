model:
  dim: 256
  weight: 0.3
searched:
- dim
space:
  dim:
  - 64
  - 256
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early[patience=12,valid_every=4]
data_fingerprint: 94bb34aa8e98eb5f0c00f791579990df
search: grid
trials: 2
seed: 0
valid: 0.051658
note: dim=[64,256] weight=0.3
