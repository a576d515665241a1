"""The contract that a model must keep, tried on a few epochs."""
