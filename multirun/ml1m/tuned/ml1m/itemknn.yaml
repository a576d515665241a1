model:
  k: 400
  shrink: 0
searched:
- k
- shrink
space:
  k:
  - 100
  - 400
  shrink:
  - 0
  - 50
protocol:
  data: ml1m
  filter: core5
  split: ro_rs
  stopping: early
data_fingerprint: aec2ef68e080689a172dffad2d2bcac5
search: grid
trials: 4
seed: 0
valid: 0.197831
note: k=[100,400] shrink=[0,50]
