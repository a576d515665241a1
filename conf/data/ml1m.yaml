# MovieLens 1M (GroupLens).
source: ml1m
name: null
path: null
min_rating: 3
min_timestamp: null
