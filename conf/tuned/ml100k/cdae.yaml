model:
  dim: 64
  dropout: 0.59
  lr: 0.0064
  reg: 0.0021
  batch_size: 256
searched:
- lr
- reg
- dropout
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.0003, 0.001, 0.003, 0.01, 0.03]
  dropout: [0.2, 0.5, 0.8]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.125124
note: 20 TPE trials over the model's own space, as for every model on this data.
