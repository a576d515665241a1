_target_: recbench.models.ncf.NCF
dim: 64
mlp: [64, 32, 16]
loss: bce
lr: 0.004
reg: 0.008
layer_reg: 0.1
batch_size: auto
auto:
  batch_size: round(max(256, min(rows / 12, max(65536, (users + items) / 4))))
space:
  lr: [0.0003, 0.001, 0.003, 0.01]
  reg: [0.001, 0.003, 0.01, 0.03]
  layer_reg: [0.0, 0.1]
first_trials:
  - {lr: 0.0015, reg: 0.02, layer_reg: 0.0}
  - {reg: 0.015}
traits:
  title: NCF
  slowness: 1
  memory: 48 * dim * (users + items) + 48 * rows
  ranges:
    dim: size
    mlp: counts
    loss: [bpr, bce]
    lr: positive
    reg: non_negative
    layer_reg: non_negative
    batch_size: count
