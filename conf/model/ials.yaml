_target_: recbench.models.ials.IALS
dim: 64
reg: auto
negative_weight: auto
sweeps: 12
auto:
  reg: 0.53 / items ** 0.5
  negative_weight: 3 * (rows / users / items) ** 0.75
space:
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
  negative_weight: [auto / 16, auto / 4, auto, auto * 4, auto * 16]
first_trials:
  - {reg: auto * 4, negative_weight: auto / 4}
  - {reg: auto * 2, negative_weight: auto * 1.5}
traits:
  title: iALS
  draws: true
  reads_histories: true
  memory: 24 * dim * (users + items)
  ranges:
    dim: size
    reg: non_negative
    negative_weight: positive
    sweeps: count
