_target_: recbench.models.xsimgcl.XSimGCL
dim: 64
layers: 2
contrast_layer: 1
contrast_weight: 0.1
noise: 0.1
temperature: 0.2
loss: bpr
negatives: null  # of loss=softmax; null means 256
lr: 0.005
reg: 0.0001
batch_size: auto
auto:  # the contrast costs the square of a batch
  batch_size: round(min(4096, max(256, rows / 16)))
space:
  lr: [0.001, 0.003, 0.01]
  contrast_weight: [0.01, 0.03, 0.1, 0.2]
  noise: [0.0, 0.1, 0.2]
  temperature: [0.15, 0.2, 0.5]
first_trials:
  - {contrast_weight: 0.03}
  - {contrast_weight: 0.2, noise: 0.2, temperature: 0.15}
traits:
  title: XSimGCL
  slowness: 3
  memory: 40 * dim * (users + items) + 48 * rows
  ranges:
    dim: size
    layers: count
    contrast_layer: count
    contrast_weight: non_negative
    noise: non_negative
    temperature: positive
    loss: [bpr, bce, softmax]
    negatives: count_or_null
    lr: positive
    reg: non_negative
    batch_size: count
