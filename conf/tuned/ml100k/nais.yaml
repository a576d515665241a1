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
