model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.0015
  reg: 0.02
  layer_reg: 0.0
  batch_size: 5500
searched:
- lr
- reg
- layer_reg
space:
  lr:
  - 0.0003
  - 0.001
  - 0.003
  - 0.01
  reg:
  - 0.001
  - 0.003
  - 0.01
  - 0.03
  layer_reg:
  - 0.0
  - 0.1
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
loss: bce
search: race
trials: 8
seed: 0
valid: 0.118665
