# @package _global_
# Does the winner hold as the test period moves forward in time?
defaults:
  - override /split: windows

tuned: false  # a tuned file was chosen on rows that these splits test on

hydra:
  sweeper:
    params:
      split.window: 0,1,2
      model: pop,itemknn,rp3beta,ease,ials,bprmf,lightgcn,multivae
