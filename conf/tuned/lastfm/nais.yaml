model:
  dim: 64
  attention_dim: 32
  beta: 0.5
  lr: 0.01
  reg: 1.0e-05
  layer_reg: 0.1
  batch_size: 4096
searched:
- reg
- layer_reg
space:
  reg: [4.0e-06, 1.0e-05]
  layer_reg: [0.01, 0.1]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 4
seed: 0
valid: 0.201057
note: 'A grid of four points, as for every model on this data: lr=0.01 reg=[4e-6,1e-5]
  layer_reg=[0.01,0.1] beta=0.5'
