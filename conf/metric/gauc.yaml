# auc, with users weighted by m. Zhao et al. call it AUC.
_target_: recbench.evaluation.metrics.auc
name: GAUC
higher_is_better: true
accuracy: true
traits:
  cutoff: false
  weighted: true
  column: auc
  position: 9
