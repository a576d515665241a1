# @package _global_
# Does the loss (BPR, BCE or softmax) change a result, and how do they compare with whole rows?
hydra:
  sweeper:
    params:
      model: bprmf,bprmf_bce,bprmf_softmax,ngcf,ngcf_bce,lightgcn,lightgcn_bce,ncf,ncf_bpr,svdpp,svdpp_bpr,fism,fism_bpr,cdae,multivae,enmf
      seed: 0,1,2
