# Each user's last interaction to test, the one before to validation.
name: to_ls
seed: ${seed}
