model:
  dim: 64
  layers: 3
  dropout: 0.0039
  lr: 0.0053
  reg: 0.00023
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
loss: bce
search: tpe
trials: 20
seed: 0
valid: 0.116462
note: 20 TPE trials over the model's own space, as for every model on this data.
