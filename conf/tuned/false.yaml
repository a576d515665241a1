# @package _global_
# Hydra takes tuned=false for a choice from this folder.
tuned: false
