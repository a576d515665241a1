data:
  format: null
  separator: null
  header: null
  skip_rows: null
  quoting: null
  encoding: null
  decimal: null
  date_format: null
  sheet: null
  member: null
  source: demo
  name: null
  path: null
  columns:
    user: null
    item: null
    rating: null
    timestamp: null
  min_rating: 5.0
  min_timestamp: null
filter:
  name: core5
  min_user: 8
  min_item: 3
split:
  name: to_rs
  seed: 0
  valid_ratio: 0.1
  test_ratio: 0.1
  folds: null
  fold: null
sampling:
  name: full
  distribution: full
  negatives: null
  per: item
  correction: none
  seed: 0
search:
  name: grid
  trials: null
  patience: null
  prune: null
trainer:
  max_epochs: 3
  patience: 20
  valid_every: 1
  valid_users: 20000
  monitor: ndcg@10
  accelerator: auto
  checkpoint_seconds: 120.0
  replay: false
  precision: 32-true
  gradient_clip_val: null
  gradient_clip_algorithm: norm
  accumulate_grad_batches: 1
  min_epochs: null
  min_steps: null
  max_steps: -1
  max_time: null
  limit_train_batches: null
  fast_dev_run: false
  deterministic: false
  benchmark: false
  callbacks: []
  log_every_n_steps: 50
  num_sanity_val_steps: 0
  detect_anomaly: false
  profiler: null
  enable_progress_bar: false
  enable_model_summary: false
  default_root_dir: null
model:
  _target_: recbench.models.itemknn.ItemKNN
  name: itemknn
  k: 100
  shrink: 0
  space:
    k:
    - 3
    - 30
    shrink:
    - 0
logger:
  name: none
  project: null
  entity: null
  mode: null
  group: null
  tags: []
seed: 0
cutoffs:
- 10
refit: false
save: none
settle:
  claim: null
  margin: 0.02
  max_seeds: 20
cache: true
tuned: false
