"""Running what was planned: a single run, or a sweep through Hydra's launchers."""
