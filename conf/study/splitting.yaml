# @package _global_
# Which matters more: the order of a user's interactions, or the cut?
hydra:
  sweeper:
    params:
      split: ro_rs,ro_ls,to_rs,to_ls,gt_rs
      model: pop,itemknn,bprmf,svdpp,ncf,fism,nais,ngcf,lightgcn
      seed: 0,1,2
