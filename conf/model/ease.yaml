_target_: recbench.models.ease.EASE
reg: auto
auto:
  reg: 3.1 * rows / items
space:
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
first_trials:
  - {reg: auto * 8}
  - {reg: auto / 8}
traits:
  title: EASE
  reads_histories: true
  memory: 8 * items ** 2
  ranges:
    reg: non_negative
