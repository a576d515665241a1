# Keep every user and item.
name: none
min_user: 0
min_item: 0
