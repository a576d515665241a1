name: uni200
distribution: uniform
negatives: 200
per: item  # item: draws per held-out item, with replacement; user: distinct negatives in all
correction: none  # none, rank or mle
seed: ${seed}
