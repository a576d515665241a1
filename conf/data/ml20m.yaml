# MovieLens 20M (GroupLens).
source: ml20m
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
