model:
  k: 30
  shrink: 0
searched:
- k
- shrink
space:
  k:
  - 3
  - 30
  shrink:
  - 0
protocol:
  data: demo[min_rating=5]
  filter: core5[min_item=3,min_user=8]
  split: to_rs
  stopping: early[max_epochs=3]
data_fingerprint: ab328de0e2f2322038dda5bd3ba3af49
search: grid
trials: 2
seed: 0
valid: 0.184465
