name: wandb
project: null  # WANDB_PROJECT, else recbench
entity: null   # WANDB_ENTITY, else your account's default
mode: null     # online, offline or disabled. WANDB_MODE, else online when logged in
group: null    # WANDB_RUN_GROUP, else a name or hash for the sweep
tags: []       # WANDB_TAGS
upload_users: false  # send each user's id, items and results
upload_text: false  # send paths, messages and text settings
