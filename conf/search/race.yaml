name: race
trials: 8
prune: true  # end a trial that can no longer catch up with the best so far
