# @package _global_
# MovieLens 1M (GroupLens).
data:
  source: ml1m
  name: null
  path: null
  min_rating: 3
  min_timestamp: null
  max_timestamp: null
  repeats: first
