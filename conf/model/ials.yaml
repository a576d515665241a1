_target_: recbench.models.ials.IALS
dim: 64
reg: 0.01
negative_weight: 0.3
sweeps: 12
space:
  reg: [0.001, 0.003, 0.01, 0.03, 0.1]
  negative_weight: [0.01, 0.03, 0.1, 0.3, 1.0]
