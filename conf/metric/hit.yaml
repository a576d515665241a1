# Whether h > 0.
_target_: recbench.evaluation.metrics.hit
name: Hit
higher_is_better: true
accuracy: true
traits:
  position: 5
