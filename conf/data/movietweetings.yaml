# MovieTweetings, the 100K snapshot (Dooms and others).
source: movietweetings
name: null
path: null
min_rating: 0 # every rating counts, since the user saw the film
min_timestamp: null
max_timestamp: null
repeats: first
