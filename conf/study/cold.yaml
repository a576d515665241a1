# @package _global_
# Does the winner on known items also find new ones? It needs data.features.
hydra:
  sweeper:
    params:
      split: ro_rs,cold_items
      model: random,ease,contentknn,cease
      seed: 0,1,2
