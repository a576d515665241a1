"""Several workers on one GPU."""
