_target_: recbench.models.random.Random
traits:
  title: Random
  reads_histories: true
