# Each user's interactions in random order: one to test, one to validation.
name: ro_ls
seed: ${seed}
