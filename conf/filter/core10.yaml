# Drop users and items with fewer than 10 interactions, until nothing changes.
name: core10
min_user: 10
min_item: 10
rows: all # or train: under one timeline, only the train rows count
