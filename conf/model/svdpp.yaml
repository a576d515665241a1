_target_: recbench.models.svdpp.SVDPlusPlus
dim: 64
loss: bce
lr: 0.005
reg: 1.0e-5
batch_size: 4096
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [3.0e-7, 1.0e-6, 3.0e-6, 1.0e-5, 3.0e-5]
