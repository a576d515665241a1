# h / min(m, k), the recall of the MultiVAE and EASE papers.
_target_: recbench.evaluation.metrics.capped_recall
name: CappedRecall
higher_is_better: true
accuracy: true
