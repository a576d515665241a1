model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.004
  reg: 0.015
  layer_reg: 0.1
  batch_size: 8192
searched:
- reg
- layer_reg
space:
  reg: [0.006, 0.015]
  layer_reg: [0.003, 0.1]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.212073
note: 'A grid of four points, as for every model on this data: lr=0.004 reg=[0.006,0.015]
  layer_reg=[0.003,0.1] batch_size=8192'
