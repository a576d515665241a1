_target_: cml.CML
dim: 64
loss: bpr
lr: 0.01
reg: 0.02
batch_size: 4096
space:
  lr: [0.003, 0.01, 0.03]
  reg: [0.006, 0.02, 0.06]
