# Each user's last interaction to test, the one before to validation.
_target_: recbench.data.splitters.TemporalLeaveOne
name: to_ls
seed: ${seed}
ties: hash # equal times: file keeps the order of its rows, and together never parts them
