# @package _global_
# Does the winner hold as the test period moves forward in time?
defaults:
  - override /split: windows

hydra:
  sweeper:
    params:
      split.window: 0,1,2
      model: pop,itemknn,rp3beta,ease,ials,bprmf,lightgcn,multivae
      seed: 0,1,2
