_target_: recbench.models.ngcf.NGCF
dim: 64
layers: 3
dropout: 0.1
loss: bpr
lr: 0.005
reg: 0.01
batch_size: 16384
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.001, 0.003, 0.01, 0.03, 0.1]
  dropout: [0.0, 0.1, 0.3]
