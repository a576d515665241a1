model:
  dim: 64
  attention_dim: 32
  beta: 0.76
  lr: 0.0064
  reg: 1.9e-06
  layer_reg: 0.0
  batch_size: 4096
searched:
- lr
- reg
- beta
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [1.0e-07, 1.0e-06, 1.0e-05, 0.0001]
  beta: [0.5, 0.7, 0.9]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bce
search: tpe
trials: 20
seed: 0
valid: 0.122181
note: 20 TPE trials over the model's own space, as for every model on this data.
