# Each user's interactions in random order, cut by ratio.
name: ro_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
