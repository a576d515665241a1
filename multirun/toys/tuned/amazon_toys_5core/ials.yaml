model:
  dim: 64
  reg: 0.01
  negative_weight: 0.01
  sweeps: 12
searched:
- reg
space:
  reg:
  - 0.01
  - 0.05
protocol:
  data: amazon_toys_5core
  filter: core5
  split: to_rs
  stopping: early[patience=12,valid_every=4]
data_fingerprint: 94bb34aa8e98eb5f0c00f791579990df
search: grid
trials: 2
seed: 0
valid: 0.046041
note: reg=[0.01,0.05] negative_weight=0.01
