# Drop users and items with fewer than 5 interactions, until nothing changes.
name: core5
min_user: 5
min_item: 5
rows: all # or train: under one timeline, only the train rows count
