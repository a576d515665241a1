# Each user's interactions in random folds. Sweep split.fold=0,1,2,3,4 to test them all.
_target_: recbench.data.splitters.Folds
name: kfold
seed: ${seed}
folds: 5
fold: 0
