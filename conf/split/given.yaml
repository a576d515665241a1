# The parts that data=presplit reads.
name: given
seed: ${seed}
valid_ratio: 0.1 # cut from train, only where there is no validation file
overlap: refuse # or drop: a pair in two files stays in the earlier part
ties: hash # or file: equal times keep the order of the file's rows
