_target_: recbench.models.random.Random
