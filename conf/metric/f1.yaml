# 2h / (k + m).
_target_: recbench.evaluation.metrics.f1
name: F1
higher_is_better: true
accuracy: true
traits:
  position: 4
