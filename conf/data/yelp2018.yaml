# @package _global_
# Yelp 2018 reviews, in the fixed split of the NGCF and LightGCN papers.
defaults:
  - override /filter: none
  - override /split: given

data:
  source: yelp2018
  name: null
  path: null
  min_rating: null
  min_timestamp: null
  max_timestamp: null
  repeats: first
