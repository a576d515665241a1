# Each user's interactions in time order, cut by ratio.
name: to_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
ties: hash # or file: equal times keep the order of the file's rows
