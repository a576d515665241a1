_target_: tower.Tower
name: Tower
dim: 64
loss: bpr
lr: 0.01
reg: 0.01
batch_size: 4096
space:
  lr: [0.003, 0.01, 0.03]
  reg: [0.001, 0.01, 0.1]
traits:
  needs_features: true
