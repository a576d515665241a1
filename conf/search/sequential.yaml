name: sequential
trials: null
patience: null  # leave a hyperparameter after this many values in a row bring no gain
