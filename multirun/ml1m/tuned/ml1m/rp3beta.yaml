model:
  k: 200
  alpha: 0.75
  beta: 0.6
searched:
- alpha
- beta
space:
  alpha:
  - 0.75
  - 1.0
  beta:
  - 0.4
  - 0.6
protocol:
  data: ml1m
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: aec2ef68e080689a172dffad2d2bcac5
search: grid
trials: 4
seed: 0
valid: 0.213831
note: alpha=[0.75,1.0] beta=[0.4,0.6] k=200
