"""The Python API, for notebooks and scripts. `recbench` exports its names."""
