# @package _global_
# The strongest of the older baselines beside the sequential, contrastive and spectral ones.
hydra:
  sweeper:
    params:
      split: to_ls,to_rs
      model: pop,ease,ials,lightgcn,multivae,bprmf_softmax,gfcf,xsimgcl,gru4rec,sasrec,sasrec_bce
      seed: 0,1,2
