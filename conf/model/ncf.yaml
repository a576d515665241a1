_target_: recbench.models.ncf.NCF
dim: 64
mlp: [64, 32, 16]
loss: bce
lr: 0.001
reg: 0.003
layer_reg: 0.0
batch_size: 4096
space:
  lr: [0.0001, 0.0003, 0.001, 0.003]
  reg: [0.001, 0.003, 0.01, 0.03]
