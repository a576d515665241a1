_target_: recbench.models.gfcf.GFCF
dim: 256
weight: 0.3
space:
  dim: [8, 16, 32, 64, 128, 256, 512]
  weight: [0.0, 0.1, 0.3, 1.0, 3.0]
