_target_: recbench.models.chebycf.ChebyCF
dim: auto
order: 8
flatness: 3.0
alpha: 0.3
beta: 0.2
auto:
  dim: round(min(512, max(4, 0.039 * items)))
space:
  dim: [auto / 8, auto / 4, auto / 2, auto, auto * 2]
  flatness: [1.0, 1.5, 3.0, 6.0, 12.0]
  alpha: [0.0, 0.15, 0.3, 0.6]
  beta: [0.1, 0.2, 0.3, 0.4, 0.5]
first_trials:
  - {flatness: 8.0, alpha: 0.5}
  - {flatness: 1.5, alpha: 0.1, beta: 0.4}
traits:
  title: ChebyCF
  reads_histories: true
  slowness: 1
  memory: 40 * items * min(items, 256 * round(dim / 256 + 0.499))
  ranges:
    dim: size
    order: count
    flatness: positive
    alpha: non_negative
    beta: non_negative
