model:
  dim: 128
  weight: 1.0
searched:
- dim
- weight
space:
  dim:
  - 32
  - 128
  weight:
  - 0.3
  - 1.0
protocol:
  data: ml1m
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: aec2ef68e080689a172dffad2d2bcac5
search: grid
trials: 4
seed: 0
valid: 0.227518
note: dim=[32,128] weight=[0.3,1.0]
