# How unevenly the catalogue's items are listed: 0 if all equally often, and near 1 if few are.
_target_: recbench.evaluation.metrics.gini
name: Gini
higher_is_better: false
