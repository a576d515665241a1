model:
  dim: 64
  attention_dim: 32
  beta: 0.9
  lr: 0.005
  reg: 5.0e-05
  layer_reg: 0.0
  batch_size: 4096
searched:
- reg
- beta
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 4
seed: 0
valid: 0.169094
note: 'A grid of four points, as for every model on this data: lr=0.005 reg=[5e-5,1.5e-5]
  beta=[0.9,0.7]'
