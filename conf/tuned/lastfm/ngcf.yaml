model:
  dim: 64
  layers: 3
  dropout: 0.1
  lr: 0.004
  reg: 3.0e-05
  batch_size: 16384
searched:
- lr
- reg
space:
  lr: [0.008, 0.004]
  reg: [3.0e-05, 0.0003]
protocol:
  data: lastfm
  filter: none
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.16404
note: 'A grid of four points, as for every model on this data: lr=[0.008,0.004] reg=[0.00003,0.0003]
  dropout=0.1 batch_size=16384'
