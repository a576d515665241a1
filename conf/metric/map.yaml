# The sum of the precisions at the hits, / min(m, k).
_target_: recbench.evaluation.metrics.average_precision
name: MAP
higher_is_better: true
accuracy: true
traits:
  position: 7
