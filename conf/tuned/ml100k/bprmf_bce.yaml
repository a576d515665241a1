model:
  dim: 64
  lr: 0.0042
  reg: 0.016
  batch_size: 4096
searched:
- lr
- reg
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.002, 0.006, 0.02, 0.05]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bce
search: tpe
trials: 20
seed: 0
valid: 0.116407
note: 20 TPE trials over the model's own space, as for every model on this data.
