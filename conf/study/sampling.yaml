# @package _global_
# Do sampled metrics rank the models as full ranking does, with and without a correction?
hydra:
  sweeper:
    params:
      model: pop,itemknn,bprmf,svdpp,ncf,fism,nais,ngcf,lightgcn
      sampling: full,uni100,uni200,uni500,uni1000,pop100,pop200,pop500,pop1000
      sampling.per: item,user
      sampling.correction: none,rank,mle
      seed: 0,1,2
