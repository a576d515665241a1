# @package _global_
# Every split, filter and sampling scheme of the paper on its twelve models: 3,888 jobs, 432 searches or fits.
hydra:
  sweeper:
    params:
      filter: none,core5,core10
      split: ro_rs,ro_ls,to_rs,to_ls
      model: pop,itemknn,bprmf,svdpp,ncf,fism,nais,ngcf,lightgcn,cdae,multivae,enmf
      sampling: full,uni100,uni200,uni500,uni1000,pop100,pop200,pop500,pop1000
      seed: 0,1,2
