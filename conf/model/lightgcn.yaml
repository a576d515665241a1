_target_: recbench.models.lightgcn.LightGCN
dim: 64
layers: 3
draw: null  # users gives every user the same weight in training, as the authors' code does
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.04
reg: 0.0012
batch_size: auto
auto:
  batch_size: round(min(131072, max(256, rows / 4)))
space:
  lr: [0.01, 0.02, 0.04, 0.08]
  reg: [0.0002, 0.0006, 0.002, 0.006]
  layers: [1, 2, 3, 4]
first_trials:
  - {layers: 4, reg: 0.0002}
  - {layers: 2, reg: 0.002}
trainer:
  patience: 50  # its score stands still for a while, once it has learnt what is popular
traits:
  title: LightGCN
  slowness: 2
  memory: 32 * dim * (users + items) + 48 * rows
  ranges:
    dim: size
    layers: count
    draw: [users, null]
    loss: [bpr, bce, softmax]
    negatives: count_or_null
    lr: positive
    reg: non_negative
    batch_size: count
