_target_: recbench.models.pop.Pop
traits:
  title: Pop
  reads_histories: true
