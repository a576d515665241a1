# CiteULike-a: the articles in users' libraries. It has no timestamps.
defaults:
  - override /split@_global_.split: ro_rs

source: citeulike
name: null
path: null
min_rating: null
min_timestamp: null
max_timestamp: null
repeats: first
