name: pop1000
distribution: popularity
negatives: 1000
per: item  # item: draws per held-out item, with replacement; user: distinct negatives in all
correction: none  # none or rank
seed: ${seed}
