_target_: recbench.models.slim.SLIM
reg: auto
l1: 0.1
k: 1000
steps: 20
auto:
  reg: 1.5 * rows / items
space:
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
  l1: [0.01, 0.1, 0.5, 2.0]
first_trials:
  - {reg: auto * 8}
  - {reg: auto / 4, l1: 0.5}
traits:
  title: SLIM
  reads_histories: true
  slowness: 2
  ranges:
    reg: non_negative
    l1: non_negative
    k: count
    steps: count
