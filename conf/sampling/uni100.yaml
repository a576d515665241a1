name: uni100
distribution: uniform
negatives: 100
per: item  # item: draws per held-out item, with replacement; user: distinct negatives in all
correction: none  # none, rank or mle
seed: ${seed}
