_target_: recbench.models.userknn.UserKNN
k: auto
auto:
  k: round(min(1000, max(5, 2 * users ** 0.5)))
space:
  k: [auto / 4, auto / 2, auto, auto * 2, auto * 4]
traits:
  title: UserKNN
  reads_histories: true
  ranges:
    k: count
