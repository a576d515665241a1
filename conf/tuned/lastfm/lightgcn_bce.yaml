model:
  dim: 64
  layers: 2
  lr: 0.01
  reg: 0.001
  batch_size: 16384
searched:
- reg
- layers
space:
  reg: [0.0002, 0.001]
  layers: [2, 3]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 4
seed: 0
valid: 0.217416
note: 'A grid of four points, as for every model on this data: lr=0.01 reg=[0.0002,0.001]
  layers=[2,3] batch_size=16384'
