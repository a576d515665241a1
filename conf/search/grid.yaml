name: grid
trials: null  # a budget below the grid's size takes a seeded sample of it
