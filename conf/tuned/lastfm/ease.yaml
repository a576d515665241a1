model:
  reg: 60.0
searched:
- reg
space:
  reg: [30.0, 60.0, 125.0, 250.0]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.207702
note: 'A grid of four points, as for every model on this data: reg=[30.0,60.0,125.0,250.0]'
