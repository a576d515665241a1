"""Each command's arguments. The modules that `python -m` names call these."""
