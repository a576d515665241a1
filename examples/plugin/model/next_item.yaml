_target_: next_item.NextItem
dim: 64
max_length: 50
loss: ce
lr: 0.005
batch_size: 128
space:
  lr: [0.001, 0.005, 0.02]
