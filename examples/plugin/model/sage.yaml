_target_: sage.SAGE
dim: 64
loss: bpr
lr: 0.005
reg: 0.02
batch_size: auto
auto:  # a step updates whole tables, so large ones want large batches
  batch_size: round(max(8192, min(rows / 16, (users + items) / 4)))
space:
  lr: [0.001, 0.005, 0.02]
  reg: [0.002, 0.02, 0.05]
