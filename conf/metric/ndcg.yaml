# The sum of 1 / log2(rank + 1) over the hits, / its ideal for min(m, k).
_target_: recbench.evaluation.metrics.ndcg
name: NDCG
higher_is_better: true
accuracy: true
traits:
  position: 1
