model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.001
  reg: 0.002
  layer_reg: 0.0
  batch_size: 8192
searched:
- lr
- reg
protocol:
  data: lastfm
  filter: none
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 4
seed: 0
valid: 0.152974
note: 'A grid of four points, as for every model on this data: lr=[0.001,0.003] reg=[0.002,0.008]
  batch_size=8192'
