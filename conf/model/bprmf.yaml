_target_: recbench.models.bprmf.BPRMF
dim: 64
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.005
reg: 0.01
batch_size: auto
auto:
  batch_size: round(max(256, min(rows / 16, max(65536, (users + items) / 4))))
space:
  lr: [0.002, 0.005, 0.01, 0.03]
  reg: [0.002, 0.006, 0.02, 0.05]
first_trials:
  - {lr: 0.002, reg: 0.008}
  - {lr: 0.01, reg: 0.02}
traits:
  title: BPRMF
  memory: 28 * dim * (users + items) + 48 * rows
  ranges:
    dim: size
    loss: [bpr, bce, softmax]
    negatives: count_or_null
    lr: positive
    reg: non_negative
    batch_size: count
