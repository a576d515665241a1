# @package _global_
# The splits, sampling schemes and metrics of Zhao and others, with their twelve models on their eight data sets.
cutoffs: [10, 100]
hydra:
  sweeper:
    params:
      data: ml1m,lastfm,netflix,yelp,amazon_movies,amazon_electronics,amazon_games,amazon_toys
      split: ro_rs,ro_ls,to_rs,to_ls
      model: pop,itemknn,bprmf,svdpp,ncf,fism,nais,ngcf,lightgcn,cdae,multivae,enmf
      sampling: full,uni100,uni200,uni500,uni1000,pop100,pop200,pop500,pop1000
      seed: 0,1,2
