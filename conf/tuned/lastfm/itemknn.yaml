model:
  k: 400
  shrink: 0
searched:
- k
- shrink
space:
  k: [100, 400]
  shrink: [0, 20]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.19908
note: 'A grid of four points, as for every model on this data: k=[100,400] shrink=[0,20]'
