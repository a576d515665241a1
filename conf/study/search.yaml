# @package _global_
# How much quality does sequential search lose against the grid, and how many fits does it save?
hydra:
  sweeper:
    params:
      model: itemknn,bprmf,lightgcn,multivae,enmf
      search: grid,sequential
      search.patience: null,2
      seed: 0,1,2
