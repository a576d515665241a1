name: uni1000
distribution: uniform
negatives: 1000
per: item  # item: draws per held-out item, with replacement; user: distinct negatives in all
correction: none  # none, rank or mle
seed: ${seed}
