_target_: recbench.models.enmf.ENMF
dim: 64
negative_weight: auto
dropout: 0.5
lr: 0.015
batch_size: auto
auto:
  negative_weight: min(0.6, 2 * (rows / users / items) ** 0.6)
  batch_size: round(min(8192, max(16, users / 4)))
space:
  lr: [0.003, 0.01, 0.03]
  negative_weight: [auto / 9, auto / 3, auto, auto * 3]
  dropout: [0.1, 0.3, 0.5, 0.75]
first_trials:
  - {negative_weight: auto / 2, dropout: 0.1}
  - {dropout: 0.75}
  - {negative_weight: auto * 3, dropout: 0.3}
traits:
  title: ENMF
  whole_rows: true
  memory: dim * (24 * users + 32 * items)
  ranges:
    dim: size
    negative_weight: positive
    dropout: share
    lr: positive
    batch_size: count
