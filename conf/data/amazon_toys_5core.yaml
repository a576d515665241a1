# @package _global_
# Amazon 2014, Toys and Games, the publisher's 5-core subset (McAuley lab).
data:
  source: amazon_toys_5core
  name: null
  path: null
  min_rating: 3
  min_timestamp: null
  max_timestamp: null
  repeats: first
