# race in a sweep of several models that varies no model.* key, and none otherwise.
name: auto
trials: 8
prune: true
