"""From a command line to checked jobs. Hydra stops here. No torch."""
