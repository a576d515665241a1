model:
  dim: 64
  negative_weight: 0.2
  dropout: 0.5
  lr: 0.01
  batch_size: 256
searched:
- negative_weight
- dropout
space:
  negative_weight: [0.05, 0.2]
  dropout: [0.3, 0.5]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.211386
note: 'A grid of four points, as for every model on this data: lr=0.01 negative_weight=[0.05,0.2]
  dropout=[0.3,0.5]'
