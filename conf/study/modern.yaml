# @package _global_
# The strongest of the older baselines beside the sequential, contrastive and spectral ones.
hydra:
  sweeper:
    params:
      split: to_ls,to_rs
      model: pop,ease,ials,lightgcn,multivae,bprmf_softmax,userknn,slim,gfcf,chebycf,xsimgcl,sr,gru4rec,sasrec,sasrec_bce,bert4rec,contentknn,cease
      seed: 0,1,2
