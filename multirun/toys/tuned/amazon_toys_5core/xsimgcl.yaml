model:
  dim: 64
  layers: 3
  contrast_layer: 1
  contrast_weight: 0.03
  noise: 0.1
  temperature: 0.2
  lr: 0.005
  reg: 0.0001
  batch_size: 2048
searched:
- layers
space:
  layers:
  - 2
  - 3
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
valid: 0.052839
note: layers=[2,3] contrast_weight=0.03 lr=0.005 noise=0.1 temperature=0.2 batch_size=2048
