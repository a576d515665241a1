model:
  dim: 64
  reg: 0.0056
  negative_weight: 0.86
  sweeps: 12
searched:
- reg
- negative_weight
space:
  reg: [0.002, 0.006, 0.02, 0.06]
  negative_weight: [0.01, 0.03, 0.1, 0.3, 1.0]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.125116
note: 20 TPE trials over the model's own space, as for every model on this data.
