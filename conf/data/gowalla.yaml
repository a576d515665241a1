# @package _global_
# Gowalla check-ins, in the fixed split of the NGCF and LightGCN papers.
defaults:
  - override /filter: none
  - override /split: given

data:
  source: gowalla
  name: null
  path: null
  min_rating: null
  min_timestamp: null
  max_timestamp: null
  repeats: first
