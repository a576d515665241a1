# The parts that data=presplit reads.
_target_: recbench.data.splitters.Given
name: given
seed: ${seed}
valid_ratio: 0.1 # cut from train, only where there is no validation file
overlap: refuse # or drop: a pair in two files stays in the earlier part
ties: hash # equal times: file keeps the order of its rows, and together never parts them
