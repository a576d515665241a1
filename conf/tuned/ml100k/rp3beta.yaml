model:
  k: 1000
  alpha: 0.32
  beta: 0.73
searched:
- k
- alpha
- beta
space:
  k: [50, 100, 200, 400, 1000]
  alpha: [0.25, 0.5, 0.75, 1.0, 1.25]
  beta: [0.0, 0.2, 0.4, 0.6, 0.8]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.121475
note: 20 TPE trials over the model's own space, as for every model on this data.
