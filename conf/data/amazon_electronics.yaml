# Amazon 2014, Electronics (McAuley lab).
source: amazon_electronics
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
