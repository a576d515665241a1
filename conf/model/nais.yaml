_target_: recbench.models.nais.NAIS
dim: 64
attention_dim: 32
beta: 0.7
loss: bce
lr: 0.01
reg: auto
layer_reg: 0.1
batch_size: auto
auto:
  reg: 0.015 / (users + items)
  batch_size: round(min(16384, max(256, rows / 16)))
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [auto / 9, auto / 3, auto, auto * 3, auto * 9]
  beta: [0.5, 0.7, 0.9]
  layer_reg: [0.0, 0.1]
first_trials:
  - {beta: 0.5, reg: auto * 3}
  - {beta: 0.8, reg: auto / 3, layer_reg: 0.0}
traits:
  title: NAIS
  reads_histories: true
  slowness: 7
  memory: 48 * dim * items + 48 * rows
  ranges:
    dim: size
    attention_dim: count
    beta: non_negative
    loss: [bpr, bce]
    lr: positive
    reg: non_negative
    layer_reg: non_negative
    batch_size: count
