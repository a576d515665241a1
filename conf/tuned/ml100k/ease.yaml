model:
  reg: 150.0
searched:
- reg
space:
  reg: [10.0, 30.0, 100.0, 250.0, 500.0, 1000.0, 3000.0]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.124245
note: 20 TPE trials over the model's own space, as for every model on this data.
