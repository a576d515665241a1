# Yelp reviews. Fetched by hand, under Yelp's agreement.
defaults:
  - override /filter@_global_.filter: core10

source: yelp
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
