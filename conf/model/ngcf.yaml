_target_: recbench.models.ngcf.NGCF
dim: 64
layers: 3
dropout: 0.1
init: null  # xavier scales each table by its size, as the paper does
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.004
reg: 0.001
batch_size: auto
auto:
  batch_size: round(min(65536, max(256, rows / 8)))
space:
  lr: [0.0003, 0.001, 0.004, 0.01]
  reg: [0.0001, 0.0003, 0.001, 0.003, 0.01]
  dropout: [0.0, 0.1, 0.3]
first_trials:
  - {reg: 0.0001, dropout: 0.05}
  - {reg: 0.004, dropout: 0.0}
trainer:
  patience: 50  # its score can stand still for long, and then climb again
traits:
  title: NGCF
  slowness: 6
  memory: (28 + 32 * layers) * dim * (users + items) + 48 * rows
  ranges:
    dim: size
    layers: count
    dropout: share
    init: [xavier, null]
    loss: [bpr, bce, softmax]
    negatives: count_or_null
    lr: positive
    reg: non_negative
    batch_size: count
