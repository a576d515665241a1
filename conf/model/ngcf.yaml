_target_: recbench.models.ngcf.NGCF
dim: 64
layers: 3
dropout: 0.1
init: null  # xavier scales each table by its size, as the paper does
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.004
reg: 0.001
batch_size: 8192
space:
  lr: [0.0003, 0.001, 0.004, 0.01]
  reg: [0.0001, 0.0003, 0.001, 0.003, 0.01]
  dropout: [0.0, 0.1, 0.3]
