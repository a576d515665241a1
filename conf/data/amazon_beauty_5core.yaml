# Amazon 2014, Beauty, the publisher's 5-core subset (McAuley lab).
defaults:
  - override /split@_global_.split: to_ls

source: amazon_beauty_5core
name: null
path: null
min_rating: null
min_timestamp: null
max_timestamp: null
repeats: first
