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
  source: file
  name: null
  path: log.csv
  columns:
    user: null
    item: null
    rating: null
    timestamp: null
    event: null
    part: null
  min_rating: null
  min_timestamp: null
  max_timestamp: null
  events: null
  parts: null
  ids: checked
  incomplete: refuse
  repeats: keep
  files:
    train: null
    valid: null
    test: null
    valid_in: null
    test_in: null
  features:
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
    path: null
    item: null
    tags: []
    numbers: []
    text: []
    encoder: null
    dim: 256
filter:
  name: core5
  min_user: 5
  min_item: 5
  rows: all
split:
  _target_: recbench.data.splitters.Timeline
  name: gt_rs
  seed: 0
  valid_ratio: 0.1
  test_ratio: 0.1
  ties: hash
  target: successive
  new_users: false
  valid_from: null
  test_from: null
sampling:
  name: full
  distribution: full
  negatives: null
  per: item
  correction: none
  seed: 0
search:
  name: none
  trials: null
  patience: null
  prune: null
trainer:
  max_epochs: 500
  patience: 20
  valid_every: auto
  valid_users: 20000
  monitor: ndcg@10
  accelerator: auto
  checkpoint_seconds: 120.0
  replay: auto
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
  _target_: recbench.models.sr.SequentialRules
  name: sr
  steps: 5
  space:
    steps:
    - 1
    - 2
    - 5
    - 10
    - 20
logger:
  name: none
  project: null
  entity: null
  mode: null
  group: null
  tags: []
  upload_users: false
  upload_text: false
seed: 0
cutoffs:
- 10
metrics: []
refit: false
save: none
settle:
  claim: null
  margin: 0.02
  max_seeds: 20
cache: true
tuned: false
