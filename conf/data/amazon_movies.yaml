# Amazon 2014, Movies and TV (McAuley lab).
source: amazon_movies
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
