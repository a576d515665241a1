model:
  dim: 64
  reg: 0.02
  negative_weight: 0.1
  sweeps: 12
searched:
- reg
- negative_weight
space:
  reg: [0.006, 0.02]
  negative_weight: [0.1, 0.3]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.213199
note: 'A grid of four points, as for every model on this data: reg=[0.006,0.02] negative_weight=[0.1,0.3]'
