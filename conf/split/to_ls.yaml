# Each user's last interaction to test, the one before to validation.
name: to_ls
seed: ${seed}
ties: hash # or file: equal times keep the order of the file's rows
