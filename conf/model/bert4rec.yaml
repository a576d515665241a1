_target_: recbench.models.bert4rec.BERT4Rec
dim: 64
layers: 2
heads: 2
max_length: 200
mask: 0.2
dropout: auto
lr: 0.003
batch_size: auto
auto:
  dropout: min(0.3, 0.6 * (rows / items) ** -0.33)
  batch_size: round(min(256, max(16, users / 16)))
space:
  lr: [0.0005, 0.001, 0.003, 0.01]
  dropout: [0.05, 0.1, 0.2, 0.35]
  mask: [0.1, 0.2, 0.4, 0.6]
trainer:
  patience: 40  # an epoch learns from the masked items alone
traits:
  title: BERT4Rec
  reads_histories: true
  sequential: true
  slowness: 6
  memory: 28 * dim * items
  ranges:
    dim: size
    layers: count
    heads: count
    max_length: count
    mask: share
    dropout: share
    lr: positive
    batch_size: count
