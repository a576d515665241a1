model:
  dim: 64
  hidden_dim: 600
  dropout: 0.5
  kl_weight: 0.2
  anneal_steps: 100
  lr: 0.002
  batch_size: 256
searched:
- lr
- kl_weight
- dropout
space:
  lr: [0.0003, 0.001, 0.002, 0.005]
  kl_weight: [0.05, 0.2, 0.5, 1.0]
  dropout: [0.3, 0.5, 0.7]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.125695
note: 20 TPE trials over the model's own space, as for every model on this data.
