_target_: recbench.models.sr.SequentialRules
steps: 5
space:
  steps: [1, 2, 5, 10, 20]
traits:
  title: SR
  reads_histories: true
  sequential: true
  ranges:
    steps: count
