# @package _global_
# A first look at a data set: four fast models, each tuned, under two splits and two samplings.
hydra:
  sweeper:
    params:
      split: ro_rs,to_ls
      model: pop,itemknn,rp3beta,ials
      sampling: full,uni100
      seed: 0,1,2
