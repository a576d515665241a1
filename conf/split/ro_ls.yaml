# Each user's interactions in random order: one to test, one to validation.
_target_: recbench.data.splitters.RandomLeaveOne
name: ro_ls
seed: ${seed}
