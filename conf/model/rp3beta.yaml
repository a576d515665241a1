_target_: recbench.models.rp3beta.RP3Beta
k: auto
alpha: 0.44
beta: 0.38
auto:
  k: round(min(1000, 5.5 * (rows / users / items) ** -0.75))
space:
  k: [auto / 8, auto / 3, auto, "min(2000, auto * 8)"]
  alpha: [0.0, 0.25, 0.5, 0.75, 1.0, 1.25]
  beta: [0.0, 0.2, 0.4, 0.6, 0.8]
first_trials:
  - {k: "min(2000, auto * 8)", alpha: 0.35, beta: 0.65}
  - {k: auto / 8, alpha: 0.26, beta: 0.06}
traits:
  title: RP3beta
  reads_histories: true
  ranges:
    k: count
    alpha: non_negative
    beta: non_negative
