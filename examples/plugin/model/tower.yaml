_target_: tower.Tower
name: Tower
dim: 64
loss: bpr
lr: 0.01
reg: 0.01
batch_size: auto
auto:  # a step updates whole tables, so large ones want large batches
  batch_size: round(max(4096, min(rows / 16, (users + items) / 4)))
space:
  lr: [0.003, 0.01, 0.03]
  reg: [0.001, 0.01, 0.1]
traits:
  needs_features: true
