_target_: recbench.models.fism.FISM
dim: 64
alpha: 0.5
loss: bce
lr: 0.01
reg: auto
batch_size: auto
auto:
  reg: 0.04 / (users + items)
  batch_size: round(min(65536, max(256, rows / 8)))
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
  alpha: [0.25, 0.5, 0.75]
first_trials:
  - {alpha: 0.75, reg: auto / 4}
  - {reg: auto / 2}
traits:
  title: FISM
  reads_histories: true
  memory: dim * (8 * users + 48 * items) + 48 * rows
  ranges:
    dim: size
    alpha: non_negative
    loss: [bpr, bce]
    lr: positive
    reg: non_negative
    batch_size: count
