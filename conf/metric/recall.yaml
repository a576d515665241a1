# h / m.
_target_: recbench.evaluation.metrics.recall
name: Recall
higher_is_better: true
accuracy: true
traits:
  position: 2
