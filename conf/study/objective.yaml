# @package _global_
# Does swapping BPR and BCE change a model's result, and how do both compare with whole rows?
hydra:
  sweeper:
    params:
      model: bprmf,bprmf_bce,ngcf,ngcf_bce,lightgcn,lightgcn_bce,ncf,ncf_bpr,svdpp,svdpp_bpr,fism,fism_bpr,cdae,multivae,enmf
