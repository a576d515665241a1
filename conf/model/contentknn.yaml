_target_: recbench.models.contentknn.ContentKNN
k: null  # which takes all
space:
  k: [10, 30, 100, 300, 1000, null]
first_trials:
  - {k: 10}
  - {k: 100}
traits:
  title: ContentKNN
  reads_histories: true
  needs_features: true
  ranges:
    k: count_or_null
