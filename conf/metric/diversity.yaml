# 1 minus the mean cosine of the features of the list's pairs of items.
_target_: recbench.evaluation.metrics.diversity
name: Diversity
higher_is_better: true
traits:
  needs_features: true
