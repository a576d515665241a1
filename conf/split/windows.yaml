# gt_rs, moved back in time. Sweep split.window=0,1,2 to roll it forward.
_target_: recbench.data.splitters.Windows
name: windows
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
windows: 3
window: 0
ties: hash # equal times: file keeps the order of its rows, and together never parts them
target: all # of a user's held-out rows; or last, first, random, successive
new_users: false # true also tests users with no train row
