model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.003
  reg: 0.015
  layer_reg: 0.0
  batch_size: 8192
searched:
- lr
- reg
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.192618
note: 'A grid of four points, as for every model on this data: lr=[0.001,0.003] reg=[0.004,0.015]
  batch_size=8192'
