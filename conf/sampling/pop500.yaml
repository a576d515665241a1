name: pop500
distribution: popularity
negatives: 500
per: item  # item: draws per held-out item, with replacement; user: distinct negatives in all
correction: none  # none or rank
seed: ${seed}
