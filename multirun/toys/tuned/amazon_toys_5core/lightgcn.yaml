model:
  dim: 64
  layers: 4
  lr: 0.02
  reg: 0.0005
  batch_size: 16384
searched:
- layers
space:
  layers:
  - 3
  - 4
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early[patience=12,valid_every=4]
data_fingerprint: 94bb34aa8e98eb5f0c00f791579990df
loss: bpr
search: grid
trials: 2
seed: 0
valid: 0.048557
note: layers=[3,4] reg=0.0005 lr=0.02 batch_size=16384
