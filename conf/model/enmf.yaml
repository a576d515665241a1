_target_: recbench.models.enmf.ENMF
dim: 64
negative_weight: 0.3
dropout: 0.5
lr: 0.01
batch_size: 256
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  negative_weight: [0.01, 0.03, 0.1, 0.3, 0.6]
  dropout: [0.1, 0.3, 0.5, 0.7]
