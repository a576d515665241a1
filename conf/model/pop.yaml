_target_: recbench.models.pop.Pop
