# @package _global_
# A first look at a data set: three fast models, each tuned, under two splits and two samplings.
hydra:
  sweeper:
    params:
      split: ro_rs,to_ls
      model: pop,itemknn,ials
      sampling: full,uni100
      seed: 0,1,2
