model:
  dim: 64
  layers: 3
  dropout: 0.06
  lr: 0.0055
  reg: 0.00017
  batch_size: 8192
searched:
- lr
- reg
- dropout
space:
  lr: [0.0003, 0.001, 0.004, 0.01]
  reg: [0.0001, 0.0003, 0.001, 0.003, 0.01]
  dropout: [0.0, 0.1, 0.3]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bpr
search: tpe
trials: 20
seed: 0
valid: 0.116733
note: 20 TPE trials over the model's own space, as for every model on this data.
