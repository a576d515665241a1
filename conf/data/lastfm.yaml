# @package _global_
# Last.FM listening counts (HetRec 2011). It has no timestamps.
defaults:
  - override /split: ro_rs

data:
  source: lastfm
  name: null
  path: null
  min_rating: null
  min_timestamp: null
  max_timestamp: null
  repeats: first

trainer:
  patience: 50  # its validation score jitters by more than 20 epochs of learning gain
