_target_: recbench.models.svdpp.SVDPlusPlus
dim: 64
loss: bce
lr: 0.01
reg: 3.0e-5
batch_size: 8192
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [1.0e-6, 3.0e-6, 1.0e-5, 3.0e-5, 1.0e-4]
