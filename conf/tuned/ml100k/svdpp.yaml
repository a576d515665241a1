model:
  dim: 64
  lr: 0.01
  reg: 3.0e-05
  batch_size: 8192
searched:
- lr
- reg
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [1.0e-06, 3.0e-06, 1.0e-05, 3.0e-05, 0.0001]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bce
search: tpe
trials: 20
seed: 0
valid: 0.116627
note: 20 TPE trials over the model's own space, as for every model on this data.
