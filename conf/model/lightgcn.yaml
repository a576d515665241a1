_target_: recbench.models.lightgcn.LightGCN
dim: 64
layers: 2
draw: null  # users gives every user the same weight in training, as the authors' code does
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.02
reg: 0.002
batch_size: 8192
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.0002, 0.0006, 0.002, 0.006]
  layers: [1, 2, 3, 4]
