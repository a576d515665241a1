# One timeline for all users, cut by ratio or at dates.
_target_: recbench.data.splitters.Timeline
name: gt_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
ties: hash # equal times: file keeps the order of its rows, and together never parts them
valid_from: null # a date or a number, in place of valid_ratio
test_from: null # likewise, in place of test_ratio
target: all # of a user's held-out rows; or last, first, random, successive
new_users: false # true also tests users with no train row
