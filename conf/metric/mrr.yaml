# 1 / the rank of the first hit, and 0 with none.
_target_: recbench.evaluation.metrics.reciprocal_rank
name: MRR
higher_is_better: true
accuracy: true
traits:
  position: 6
