model:
  dim: 64
  layers: 3
  dropout: 0.0
  lr: 0.004
  reg: 0.0055
  batch_size: 8300
searched:
- lr
- reg
- dropout
space:
  lr:
  - 0.0003
  - 0.001
  - 0.004
  - 0.01
  reg:
  - 0.0001
  - 0.0003
  - 0.001
  - 0.003
  - 0.01
  dropout:
  - 0.0
  - 0.1
  - 0.3
protocol:
  data: ml100k
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
loss: bpr
search: race
trials: 8
seed: 0
valid: 0.233901
