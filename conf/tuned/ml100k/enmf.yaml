model:
  dim: 64
  negative_weight: 0.3
  dropout: 0.5
  lr: 0.01
  batch_size: 256
searched:
- lr
- negative_weight
- dropout
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  negative_weight: [0.01, 0.03, 0.1, 0.3, 0.6]
  dropout: [0.1, 0.3, 0.5, 0.7]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.122328
note: 20 TPE trials over the model's own space, as for every model on this data.
