# Amazon 2014, Video Games (McAuley lab).
source: amazon_games
name: null
path: null
min_rating: 3
min_timestamp: null
max_timestamp: null
repeats: first
