_target_: recbench.models.bprmf.BPRMF
dim: 64
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.01
reg: 0.02
batch_size: 4096
space:
  lr: [0.001, 0.003, 0.01, 0.03]
  reg: [0.002, 0.006, 0.02, 0.05]
