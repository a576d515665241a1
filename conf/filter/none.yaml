# Keep every user and item.
name: none
min_user: 0
min_item: 0
rows: all # or train: under one timeline, only the train rows count
