_target_: recbench.models.nais.NAIS
dim: 64
attention_dim: 32
beta: 0.9
loss: bce
lr: 0.005
reg: 3.0e-6
layer_reg: 0.0
batch_size: 4096
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [1.0e-7, 1.0e-6, 1.0e-5, 1.0e-4]
  beta: [0.5, 0.7, 0.9]
