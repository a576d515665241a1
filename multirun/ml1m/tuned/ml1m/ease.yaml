model:
  reg: 500.0
searched:
- reg
space:
  reg:
  - 250.0
  - 500.0
  - 1000.0
  - 2000.0
protocol:
  data: ml1m
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: aec2ef68e080689a172dffad2d2bcac5
search: grid
trials: 4
seed: 0
valid: 0.233773
note: reg=[250.0,500.0,1000.0,2000.0]
