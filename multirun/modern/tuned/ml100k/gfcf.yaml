model:
  dim: 64
  weight: 1.0
searched:
- dim
- weight
space:
  dim:
  - 16
  - 64
  weight:
  - 0.3
  - 1.0
protocol:
  data: ml100k
  filter: core5
  split: to_ls
  stopping: early[patience=30]
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
search: grid
trials: 4
seed: 0
valid: 0.079237
note: dim=[16,64] weight=[0.3,1.0]
