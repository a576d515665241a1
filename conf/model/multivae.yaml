_target_: recbench.models.multivae.MultiVAE
dim: 64
hidden_dim: 600
dropout: 0.5
kl_weight: 0.2
anneal_steps: 100
lr: 0.002
batch_size: 256
space:
  lr: [0.0003, 0.001, 0.002, 0.005]
  kl_weight: [0.05, 0.2, 0.5, 1.0]
  dropout: [0.3, 0.5, 0.7]
