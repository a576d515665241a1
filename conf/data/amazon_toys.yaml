# Amazon 2014, Toys and Games (McAuley lab).
source: amazon_toys
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
