model:
  dim: 64
  negative_weight: 0.3
  dropout: 0.3
  lr: 0.01
  batch_size: 256
searched:
- negative_weight
- dropout
space:
  negative_weight:
  - 0.1
  - 0.3
  dropout:
  - 0.3
  - 0.5
protocol:
  data: ml1m
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: aec2ef68e080689a172dffad2d2bcac5
search: grid
trials: 4
seed: 0
valid: 0.224348
note: negative_weight=[0.1,0.3] dropout=[0.3,0.5] lr=0.01
