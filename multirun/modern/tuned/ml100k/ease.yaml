model:
  reg: 250.0
searched:
- reg
space:
  reg:
  - 100.0
  - 250.0
  - 500.0
  - 1000.0
protocol:
  data: ml100k
  filter: core5
  split: to_ls
  stopping: early[patience=30]
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
search: grid
trials: 4
seed: 0
valid: 0.087894
note: reg=[100.0,250.0,500.0,1000.0]
