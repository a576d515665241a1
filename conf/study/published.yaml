# @package _global_
# The fixed splits of the LightGCN paper. Settings and epochs are chosen on a tenth of the train
# file, and the tested fit then learns from all of it.
refit: true
cutoffs: [20]
trainer:
  monitor: recall@20

hydra:
  sweeper:
    params:
      data: gowalla,yelp2018,amazon_book
      model: pop,itemknn,rp3beta,gfcf,ials,bprmf,lightgcn
      seed: 0,1,2
