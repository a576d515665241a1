# @package _global_
# Does fitting again on train plus validation change the winner, and more so under a temporal split?
hydra:
  sweeper:
    params:
      split: ro_rs,to_rs,gt_rs
      refit: false,true
      model: pop,itemknn,rp3beta,ease,ials,bprmf,lightgcn,multivae
      seed: 0,1,2
