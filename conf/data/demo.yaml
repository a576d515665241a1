# Synthetic ratings, made from a fixed seed. Needs no download.
source: demo
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
