model:
  k: 200
  alpha: 0.5
  beta: 0.5
searched:
- alpha
- beta
space:
  alpha: [0.5, 0.75]
  beta: [0.3, 0.5]
protocol:
  data: lastfm
  filter: core5
  split: ro_rs
  stopping: early
search: grid
trials: 4
seed: 0
valid: 0.202272
note: 'A grid of four points, as for every model on this data: alpha=[0.5,0.75] beta=[0.3,0.5]
  k=200'
