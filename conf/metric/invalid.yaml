# The number of listed items that first appear in train at or after the user's last train row,
# or never.
_target_: recbench.evaluation.metrics.invalid
name: Invalid
higher_is_better: false
traits:
  position: 12
