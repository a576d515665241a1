# @package _global_
# Does the winner depend on which of a user's rows in the test period are predicted?
defaults:
  - override /split: gt_rs

hydra:
  sweeper:
    params:
      split.target: all,last,first,successive
      model: pop,recentpop,sr,itemknn,ease,gru4rec,sasrec
      seed: 0,1,2
