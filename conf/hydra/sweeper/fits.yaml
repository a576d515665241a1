# Checks a sweep, hands the launcher one job per fit, and ends with the report.
_target_: hydra_plugins.recbench_sweeper.FitSweeper
params: null  # the axes, as in Hydra's basic sweeper
task: null  # set for each job: the file that lists its cells
