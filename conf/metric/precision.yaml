# h / k, however short the list.
_target_: recbench.evaluation.metrics.precision
name: Precision
higher_is_better: true
accuracy: true
traits:
  position: 3
