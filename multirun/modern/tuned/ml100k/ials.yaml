model:
  dim: 64
  reg: 0.006
  negative_weight: 0.3
  sweeps: 12
searched:
- reg
- negative_weight
space:
  reg:
  - 0.006
  - 0.02
  negative_weight:
  - 0.1
  - 0.3
protocol:
  data: ml100k
  filter: core5
  split: to_ls
  stopping: early[patience=30]
data_fingerprint: b45f15d861d6bad8eceb2be5f59a3324
search: grid
trials: 4
seed: 0
valid: 0.087944
note: reg=[0.006,0.02] negative_weight=[0.1,0.3]
