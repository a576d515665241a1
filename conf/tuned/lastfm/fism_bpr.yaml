model:
  dim: 64
  alpha: 0.5
  lr: 0.006
  reg: 5.0e-06
  batch_size: 16384
searched:
- lr
- reg
space:
  lr: [0.006, 0.02]
  reg: [5.0e-06, 2.0e-05]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
loss: bpr
search: grid
trials: 4
seed: 0
valid: 0.20764
note: 'A grid of four points, as for every model on this data: lr=[0.006,0.02] reg=[5e-6,2e-5]
  alpha=0.5 batch_size=16384'
