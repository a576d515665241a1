# One timeline for all users, cut by ratio.
name: gt_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
