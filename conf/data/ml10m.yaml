# MovieLens 10M (GroupLens).
source: ml10m
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
