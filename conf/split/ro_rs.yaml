# Each user's interactions in random order, cut by ratio.
_target_: recbench.data.splitters.RandomRatio
name: ro_rs
seed: ${seed}
valid_ratio: 0.1
test_ratio: 0.1
