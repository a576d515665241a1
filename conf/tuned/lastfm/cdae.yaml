model:
  dim: 64
  dropout: 0.6
  lr: 0.01
  reg: 0.001
  batch_size: 256
searched:
- reg
- dropout
space:
  reg: [0.001, 0.004]
  dropout: [0.3, 0.6]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.212692
note: 'A grid of four points, as for every model on this data: lr=0.01 reg=[0.001,0.004]
  dropout=[0.3,0.6]'
