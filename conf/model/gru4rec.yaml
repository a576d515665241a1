_target_: recbench.models.gru4rec.GRU4Rec
dim: 64
hidden_dim: 64
layers: 1
max_length: 200
dropout: 0.2
loss: ce
negatives: null  # of loss=softmax; null means 256
lr: 0.01
batch_size: 128
space:
  lr: [0.001, 0.003, 0.01, 0.02]
  dropout: [0.1, 0.2, 0.35, 0.5]
