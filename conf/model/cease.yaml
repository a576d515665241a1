_target_: recbench.models.cease.CEASE
reg: auto
feature_weight: 10.0
auto:
  reg: 5 * rows / items
space:
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
  feature_weight: [0.3, 1.0, 3.0, 10.0, 30.0, 100.0]
first_trials:
  - {reg: auto * 8, feature_weight: 30.0}
  - {feature_weight: 1.0}
traits:
  title: CEASE
  reads_histories: true
  needs_features: true
  memory: 8 * items ** 2
  ranges:
    reg: positive
    feature_weight: non_negative
