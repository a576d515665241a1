model:
  k: 400
  shrink: 0
searched:
- k
- shrink
space:
  k: [25, 50, 100, 200, 400, 1000]
  shrink: [0, 10, 50, 200]
protocol:
  data: ml100k
  filter: core5
  split: to_rs
  stopping: early
search: tpe
trials: 20
seed: 0
valid: 0.123952
note: 20 TPE trials over the model's own space, as for every model on this data.
