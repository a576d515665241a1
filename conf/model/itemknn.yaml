_target_: recbench.models.itemknn.ItemKNN
k: 400
shrink: auto
auto:
  shrink: min(100, 0.017 * users * items / rows)
space:
  k: [10, 25, 100, 400, 1000]
  shrink: [0, auto, auto * 3, auto * 9]
first_trials:
  - {k: 10, shrink: auto * 1.5}
  - {k: 630, shrink: auto * 8}
traits:
  title: ItemKNN
  reads_histories: true
  ranges:
    k: count
    shrink: non_negative
