# gt_rs, moved back in time. Sweep split.window=0,1,2 to roll it forward.
name: windows
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
windows: 3
window: 0
ties: hash # or file: equal times keep the order of the file's rows
