# @package _global_
# How much of a sequential model's lead is the order of the file among equal times?
defaults:
  - override /split: to_ls

hydra:
  sweeper:
    params:
      split.ties: file,hash
      model: pop,sr,itemknn,ease,gru4rec,sasrec
      seed: 0,1,2
