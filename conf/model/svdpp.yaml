_target_: recbench.models.svdpp.SVDPlusPlus
dim: 64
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
first_trials:
  - {reg: auto / 2}
  - {reg: auto * 2}
traits:
  title: SVD++
  memory: dim * (28 * users + 48 * items) + 48 * rows
  ranges:
    dim: size
    loss: [bpr, bce]
    lr: positive
    reg: non_negative
    batch_size: count
