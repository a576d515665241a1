# @package _global_
# Does fitting again on train plus validation change the winner, and more so under a temporal split?
tuned: false  # a tuned file was chosen on rows that these splits test on

hydra:
  sweeper:
    params:
      split: ro_rs,to_rs,gt_rs
      refit: false,true
      model: pop,itemknn,rp3beta,ease,ials,bprmf,lightgcn,multivae
