# The share of pairs of a held-out item and a negative that are in order, with ties as halves.
_target_: recbench.evaluation.metrics.auc
name: AUC
higher_is_better: true
accuracy: true
traits:
  cutoff: false
  position: 8
