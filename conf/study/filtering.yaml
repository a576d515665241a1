# @package _global_
# Does k-core filtering change which model wins?
hydra:
  sweeper:
    params:
      filter: none,core5,core10
      model: pop,itemknn,bprmf,svdpp,ncf,fism,nais,ngcf,lightgcn
      seed: 0,1,2
