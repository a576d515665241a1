_target_: recbench.models.gru4rec.GRU4Rec
dim: 64
hidden_dim: 64
layers: 1
max_length: 200
dropout: auto
loss: ce
negatives: null  # of loss=softmax; null means 256
lr: 0.01
batch_size: auto
auto:
  dropout: min(0.5, 1.2 * (rows / items) ** -0.33)
  batch_size: round(min(128, max(16, users / 4)))
space:
  lr: [0.001, 0.003, 0.01, 0.02]
  dropout: [0.1, 0.2, 0.35, 0.5]
traits:
  title: GRU4Rec
  reads_histories: true
  sequential: true
  slowness: 4
  memory: 28 * dim * items
  ranges:
    dim: size
    hidden_dim: size
    layers: count
    max_length: count
    dropout: share
    loss: [ce, bce, softmax]
    negatives: count_or_null
    lr: positive
    batch_size: count
