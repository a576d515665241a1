# MovieLens 100K (GroupLens).
source: ml100k
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
