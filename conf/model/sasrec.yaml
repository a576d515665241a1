_target_: recbench.models.sasrec.SASRec
dim: 64
layers: 2
heads: 1
max_length: 200
dropout: 0.2
loss: ce
negatives: null  # of loss=softmax; null means 256
lr: 0.003
batch_size: 128
space:
  lr: [0.0005, 0.001, 0.003, 0.01]
  dropout: [0.1, 0.2, 0.35, 0.5]
