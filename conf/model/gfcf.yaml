_target_: recbench.models.gfcf.GFCF
dim: auto
weight: 0.22
auto:
  dim: round(min(512, max(4, 0.039 * items)))
space:
  dim: [auto / 8, auto / 4, auto / 2, auto, auto * 2]
  weight: [0.03, 0.1, 0.3, 1.0, 3.0]
first_trials:
  - {dim: auto * 1.5, weight: 1.1}
  - {weight: 0.067}
traits:
  title: GF-CF
  reads_histories: true
  memory: 40 * items * min(items, 256 * round(dim / 256 + 0.499))
  ranges:
    dim: size
    weight: non_negative
