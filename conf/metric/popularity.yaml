# The list's mean train count.
_target_: recbench.evaluation.metrics.popularity
name: Popularity
higher_is_better: false
