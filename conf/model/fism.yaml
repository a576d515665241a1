_target_: recbench.models.fism.FISM
dim: 64
alpha: 0.5
loss: bce
lr: 0.01
reg: 3.0e-5
batch_size: 8192
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [1.0e-6, 3.0e-6, 1.0e-5, 3.0e-5, 1.0e-4]
  alpha: [0.25, 0.5, 0.75]
