_target_: recbench.models.random.Random
traits:
  title: Random
  draws: true
  reads_histories: true
