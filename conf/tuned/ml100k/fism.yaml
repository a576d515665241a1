model:
  dim: 64
  alpha: 0.74
  lr: 0.016
  reg: 3.4e-06
  batch_size: 8192
searched:
- lr
- reg
- alpha
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [1.0e-06, 3.0e-06, 1.0e-05, 3.0e-05, 0.0001]
  alpha: [0.25, 0.5, 0.75]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bce
search: tpe
trials: 20
seed: 0
valid: 0.118631
note: 20 TPE trials over the model's own space, as for every model on this data.
