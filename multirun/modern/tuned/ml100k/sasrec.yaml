model:
  dim: 64
  layers: 2
  heads: 1
  max_length: 50
  dropout: 0.35
  lr: 0.01
  batch_size: 128
searched:
- lr
- dropout
space:
  lr:
  - 0.003
  - 0.01
  dropout:
  - 0.2
  - 0.35
protocol:
  data: ml100k
  filter: core5
  split: to_ls
  stopping: early[patience=30]
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
loss: ce
search: grid
trials: 4
seed: 0
valid: 0.111321
note: lr=[0.003,0.01] dropout=[0.2,0.35] max_length=50
