model:
  dim: 64
  mlp:
  - 64
  - 32
  - 16
  lr: 0.0016
  reg: 0.026
  layer_reg: 0.0
  batch_size: 4096
searched:
- lr
- reg
space:
  lr: [0.0001, 0.0003, 0.001, 0.003]
  reg: [0.001, 0.003, 0.01, 0.03]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bce
search: tpe
trials: 20
seed: 0
valid: 0.119421
note: 20 TPE trials over the model's own space, as for every model on this data.
