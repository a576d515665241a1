_target_: recbench.models.cdae.CDAE
dim: 64
dropout: 0.5
lr: 0.01
reg: 0.01
batch_size: 256
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.0003, 0.001, 0.003, 0.01, 0.03]
  dropout: [0.2, 0.5, 0.8]
