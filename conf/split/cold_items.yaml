# Whole items held out, and ranked among those of their own part.
_target_: recbench.data.splitters.ColdItems
name: cold_items
seed: ${seed}
valid_ratio: 0.1 # of the items
test_ratio: 0.1
