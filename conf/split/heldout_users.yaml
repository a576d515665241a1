# Whole users held out, and scored from a part of their items.
_target_: recbench.data.splitters.HeldOutUsers
name: heldout_users
seed: ${seed}
valid_ratio: 0.1 # of the users
test_ratio: 0.1
fold_in: 0.8 # the share of a held-out user's items that is their history
