# @package _global_
# Which metrics rank the models alike?
cutoffs: [10, 100]
hydra:
  sweeper:
    params:
      model: pop,itemknn,bprmf,svdpp,ncf,fism,nais,ngcf,lightgcn
      seed: 0,1,2
