_target_: recbench.models.ials.IALS
dim: 64
reg: 0.02
negative_weight: 0.3
sweeps: 12
space:
  reg: [0.002, 0.006, 0.02, 0.06]
  negative_weight: [0.01, 0.03, 0.1, 0.3, 1.0]
