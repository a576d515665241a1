# The share of the catalogue that is in any user's list.
_target_: recbench.evaluation.metrics.coverage
name: Coverage
higher_is_better: true
traits:
  position: 11
