# Rank every unseen item. The other keys have no effect: they let a sweep set them for all schemes.
name: full
distribution: full
negatives: null
per: item
correction: none
seed: ${seed}
