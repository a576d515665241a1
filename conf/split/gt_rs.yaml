# One timeline for all users, cut by ratio or at dates.
name: gt_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
ties: hash # or file: equal times keep the order of the file's rows
valid_from: null # a date or a number, in place of valid_ratio
test_from: null # likewise, in place of test_ratio
