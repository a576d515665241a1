# Each user's interactions in time order, cut by ratio.
_target_: recbench.data.splitters.TemporalRatio
name: to_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
ties: hash # equal times: file keeps the order of its rows, and together never parts them
