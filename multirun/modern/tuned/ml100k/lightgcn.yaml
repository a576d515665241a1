model:
  dim: 64
  layers: 2
  lr: 0.02
  reg: 0.002
  batch_size: 8192
searched:
- reg
- layers
space:
  reg:
  - 0.0002
  - 0.002
  layers:
  - 2
  - 3
protocol:
  data: ml100k
  filter: core5
  split: to_ls
  stopping: early[patience=30]
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.088408
note: reg=[0.0002,0.002] layers=[2,3] lr=0.02
