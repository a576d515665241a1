model:
  reg: 90.0
  feature_weight: 10.0
searched:
- reg
- feature_weight
space:
  reg:
  - 10.0
  - 30.0
  - 90.0
  - 270.0
  - 810.0
  feature_weight:
  - 0.3
  - 1.0
  - 3.0
  - 10.0
  - 30.0
  - 100.0
protocol:
  data: log.csv
  filter: core5
  split: cold_items
  stopping: early
  features: items.csv tags=['tags']
data_fingerprint: 1b179a5ba9f6dc876393af62838d3938
search: race
trials: 3
seed: 0
valid: 0.891467
