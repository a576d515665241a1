model:
  dim: 64
  layers: 3
  lr: 0.03
  reg: 0.00022
  batch_size: 8192
searched:
- lr
- reg
- layers
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.0002, 0.0006, 0.002, 0.006]
  layers: [1, 2, 3, 4]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
loss: bpr
search: tpe
trials: 20
seed: 0
valid: 0.112757
note: 20 TPE trials over the model's own space, as for every model on this data.
