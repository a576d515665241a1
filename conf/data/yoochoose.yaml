# A sample of the clicks of the RecSys Challenge 2015. Each session counts as a user.
source: yoochoose
name: null
path: null
min_rating: null
min_timestamp: null
max_timestamp: null
repeats: first
