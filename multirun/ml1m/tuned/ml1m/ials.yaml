model:
  dim: 64
  reg: 0.006
  negative_weight: 0.3
  sweeps: 12
searched:
- reg
- negative_weight
space:
  reg:
  - 0.006
  - 0.02
  negative_weight:
  - 0.1
  - 0.3
protocol:
  data: ml1m
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: aec2ef68e080689a172dffad2d2bcac5
search: grid
trials: 4
seed: 0
valid: 0.226119
note: reg=[0.006,0.02] negative_weight=[0.1,0.3]
