model:
  dim: 64
  lr: 0.004
  reg: 0.008
  batch_size: 8192
searched:
- lr
- reg
space:
  lr: [0.002, 0.004]
  reg: [0.003, 0.008]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bce
search: grid
trials: 4
seed: 0
valid: 0.207806
note: 'A grid of four points, as for every model on this data: lr=[0.002,0.004] reg=[0.003,0.008]
  batch_size=8192'
