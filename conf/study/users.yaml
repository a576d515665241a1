# @package _global_
# Does the winner for known users also win for users who were held out?
metrics: [capped_recall]

hydra:
  sweeper:
    params:
      split: ro_rs,heldout_users
      model: pop,itemknn,rp3beta,ease,gfcf,ials,fism,multivae
      seed: 0,1,2
