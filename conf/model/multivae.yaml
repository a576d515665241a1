_target_: recbench.models.multivae.MultiVAE
dim: 64
hidden_dim: 600
dropout: 0.5
kl_weight: auto
anneal_steps: 100
lr: 0.002
batch_size: auto
auto:
  kl_weight: min(1, 15 * users / rows)
  batch_size: round(min(256, max(16, users / 4)))
space:
  lr: [0.0003, 0.001, 0.002, 0.005]
  kl_weight: [auto / 4, auto / 2, auto, auto * 2, auto * 4]
  dropout: [0.3, 0.5, 0.7]
first_trials:
  - {kl_weight: auto * 2}
  - {kl_weight: auto / 2}
traits:
  title: MultiVAE
  reads_histories: true
  whole_rows: true
  memory: (36 * hidden_dim + 8 * min(batch_size, users)) * items
  ranges:
    dim: size
    hidden_dim: size
    dropout: share
    kl_weight: non_negative
    anneal_steps: whole
    lr: positive
    batch_size: count
