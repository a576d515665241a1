model:
  dim: 64
  attention_dim: 32
  beta: 0.7
  lr: 0.01
  reg: 7.0e-06
  layer_reg: 0.2
  batch_size: 4100
searched:
- lr
- reg
- beta
- layer_reg
space:
  lr:
  - 0.001
  - 0.003
  - 0.01
  - 0.03
  reg:
  - 7.8e-07
  - 2.3e-06
  - 7.0e-06
  - 2.1e-05
  - 6.3e-05
  beta:
  - 0.5
  - 0.7
  - 0.9
  layer_reg:
  - 0.0
  - 0.1
protocol:
  data: ml100k
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
loss: bce
search: race
trials: 8
seed: 0
valid: 0.223795
