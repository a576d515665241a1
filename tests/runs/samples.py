"""Synthetic run records."""

import numpy as np
import pyarrow as pa

from recbench.runs.tracking import WandbRun
from tests.drafts import Draft

SKILL = {"pop": 0.1, "ease": 0.3, "=mine": 0.2}


def sample_record(model="ease", split="ro_rs", seed=0, failed=False, epochs=3, users=30):
    labels = {
        "data": "demo",
        "filter": "core5",
        "split": split,
        "sampling": "full",
        "search": "none",
        "stopping": "early",
    }
    header = {
        "format": 1,
        "model": model,
        "seed": seed,
        "explicit": {},
        "protocol": {axis: {"name": label, "label": label} for axis, label in labels.items()},
    }
    if failed:
        error = {"type": "DivergedError", "message": "The loss is not finite."}
        return Draft({**header, "status": "failed", "error": error, "notes": []})
    generator = np.random.default_rng([seed, *f"{model}{split}".encode()])
    ndcg = SKILL[model] + generator.uniform(0, 0.3, users)
    result = {
        **header,
        "status": "ok",
        "notes": [],
        "counts": {"users": users, "items": 50, "interactions": 600, "test_users": users},
        "metrics": {"ndcg@10": float(ndcg.mean()), "coverage@10": 1.0},
        "fit": {
            "cached": False,
            "epochs": epochs,
            "best_epoch": 2,
            "converged": True,
            "valid": 0.25,
            "seconds": 1.5,
            "params": {"reg": 250.0, "mlp": [64, 32]},
            "tuning": "searched",
            "fits": 2,
            "search": {"trials": 2, "edges": []},
        },
        "provenance": {
            "versions": {},
            "device": "cpu",
            "data_fingerprint": "d",
            "split_fingerprint": f"{split}{seed}",
        },
    }
    table = pa.table(
        {
            "user": [f"{user:03}" for user in range(users)],
            "top": [["007", "7"]] * users,
            "held_out": [["7"]] * users,
            "ranks": [[2]] * users,
            "ndcg@10": ndcg,
        }
    )
    history = [{"epoch": e, "loss": 1 / e, "valid": e / 10} for e in range(1, epochs + 1)]
    names = ["trial", "status", "valid", "epochs", "seconds", "cached", "best", "model.reg"]
    trials = [
        dict(zip(names, [0, "ok", 0.25, 3, 1.5, False, True, 250.0], strict=True)),
        dict(zip(names, [1, "diverged", None, 0, 0.5, False, False, 1e-05], strict=True)),
    ]
    return Draft(result, table, history, trials)


def log_run(folder, record, logger, group):
    run = record.run()
    warning = WandbRun(folder, run.record, logger, group).finish(run)
    return warning and str(warning)
