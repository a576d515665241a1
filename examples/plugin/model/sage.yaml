_target_: sage.SAGE
dim: 64
loss: bpr
lr: 0.005
reg: 0.02
batch_size: 8192
space:
  lr: [0.001, 0.005, 0.02]
  reg: [0.002, 0.02, 0.05]
