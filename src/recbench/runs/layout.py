"""The names of the files in a run folder, and of the groups in them."""

RESULT = "result.json"
CONFIG = "config.yaml"
LOG = "run.log"
USERS = "users.parquet"
HISTORY = "history.csv"
TRIALS = "trials.csv"
MODEL = "model"  # a folder of these files
MODEL_FILES = ("model.json", "ids.json", "rows.npz", "weights.npz")
RERUN = ".rerun"  # a run folder of its own, for a later attempt that is unfinished or has failed

USER_GROUPS = ("users_low", "users_mid", "users_high")
HEAD_GROUPS = ("items_head", "items_tail")
REPEAT_GROUPS = ("items_repeat", "items_new")
COLD_GROUP = "items_cold"
ITEM_GROUPS = (*HEAD_GROUPS, COLD_GROUP, *REPEAT_GROUPS)
USER_GROUP = "group"  # the column of users.parquet that names each user's


def group_column(item_group: str, metric: str) -> str:
    """The column of users.parquet that has a metric over one group's held-out items."""
    return f"{item_group}.{metric}"
