# @package _global_
# A first look at a data set: fast models, a short training budget, two splits and two samplings.
trainer:
  max_epochs: 50
  patience: 5
hydra:
  sweeper:
    params:
      split: ro_rs,to_ls
      model: pop,itemknn,rp3beta,ials,bprmf,enmf
      sampling: full,uni100
