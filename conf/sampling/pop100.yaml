name: pop100
distribution: popularity
negatives: 100
per: item  # item: draws per held-out item, with replacement; user: distinct negatives in all
correction: none  # none or rank
seed: ${seed}
