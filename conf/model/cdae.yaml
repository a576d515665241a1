_target_: recbench.models.cdae.CDAE
dim: 64
dropout: 0.6
lr: 0.01
reg: auto
batch_size: auto
auto:
  reg: 0.06 / users ** 0.5
  batch_size: round(min(256, max(16, users / 4)))
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
  dropout: [0.2, 0.5, 0.8]
first_trials:
  - {reg: auto / 3}
traits:
  title: CDAE
  whole_rows: true
  memory: dim * (28 * users + 44 * items) + 8 * min(batch_size, users) * items
  ranges:
    dim: size
    dropout: share
    lr: positive
    reg: non_negative
    batch_size: count
