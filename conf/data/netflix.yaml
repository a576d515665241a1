# The Netflix Prize ratings from late October 2005 on. Fetched by hand.
defaults:
  - override /filter@_global_.filter: core10

source: netflix
name: null
path: null
min_rating: 3
min_timestamp: 1130366400
max_timestamp: null
repeats: first
