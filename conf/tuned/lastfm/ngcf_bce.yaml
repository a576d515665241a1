model:
  dim: 64
  layers: 3
  dropout: 0.1
  lr: 0.003
  reg: 0.003
  batch_size: 16384
searched:
- reg
- dropout
space:
  reg: [0.0005, 0.003]
  dropout: [0.1, 0.3]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 4
seed: 0
valid: 0.207502
note: 'A grid of four points, as for every model on this data: lr=0.003 reg=[0.0005,0.003]
  dropout=[0.1,0.3] batch_size=16384'
