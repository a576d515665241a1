model:
  dim: 64
  layers: 4
  lr: 0.01
  reg: 0.0002
  batch_size: 16384
searched:
- reg
- layers
space:
  reg: [0.0002, 0.001]
  layers: [3, 4]
protocol:
  data: lastfm
  filter: none
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.189081
note: 'A grid of four points, as for every model on this data: lr=0.01 reg=[0.0002,0.001]
  layers=[3,4] batch_size=16384'
