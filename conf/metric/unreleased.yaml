# The same as invalid, with the times of all three parts.
_target_: recbench.evaluation.metrics.unreleased
name: Unreleased
higher_is_better: false
traits:
  position: 13
