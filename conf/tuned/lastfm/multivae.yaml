model:
  dim: 64
  hidden_dim: 600
  dropout: 0.5
  kl_weight: 0.5
  anneal_steps: 100
  lr: 0.002
  batch_size: 256
searched:
- kl_weight
- dropout
space:
  kl_weight: [0.2, 0.5]
  dropout: [0.3, 0.5]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.211288
note: 'A grid of four points, as for every model on this data: lr=0.002 kl_weight=[0.2,0.5]
  dropout=[0.3,0.5]'
