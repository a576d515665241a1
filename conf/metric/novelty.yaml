# The list's mean of log2(users / max(1, train count)).
_target_: recbench.evaluation.metrics.novelty
name: Novelty
higher_is_better: true
traits:
  position: 10
