# @package _global_
# Hydra takes tuned=true for a choice from this folder.
tuned: true
