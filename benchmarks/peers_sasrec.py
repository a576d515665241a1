"""The three sides of sequences.py. Each runs in its own environment, and so imports late."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from peers_timing import Figures, clock, median, serve, timed


def recbench(rows: pd.DataFrame, params: dict[str, Any], repeats: int) -> Figures:
    from recbench.data.part import Part
    from recbench.models.settings import ModelSettings
    from recbench.training.fit_data import FitData
    from recbench.training.fitting import fit
    from recbench.training.settings import TrainerSettings

    ids = [np.arange(rows[c].max() + 1).astype(str).astype(object) for c in ("user", "item")]
    rows = rows.sort_values(["user", "item"])
    pairs = (rows[column].to_numpy(np.int32) for column in ("user", "item"))
    data = FitData(*ids, Part(*pairs, rows["time"].to_numpy()), None)
    model = ModelSettings(name="sasrec", target=params.pop("_target_"), params=params)
    trainer, ends = TrainerSettings(max_epochs=1 + repeats, patience=1, accelerator="cpu"), []
    fitted = fit(model, data, trainer, 0, lambda _: ends.append(clock())).model
    targets = sum(len(batch.targets) for batch in fitted.batches())
    return {"seconds": median(np.diff(ends, axis=0)), "targets": targets}


def rectools(rows: pd.DataFrame, params: dict[str, Any], repeats: int) -> Figures:
    from pytorch_lightning import Trainer
    from pytorch_lightning.callbacks import LambdaCallback
    from rectools.dataset import Dataset
    from rectools.models import SASRecModel

    ends = []
    note_the_end = LambdaCallback(on_train_epoch_end=lambda *_: ends.append(clock()))
    quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar"), False)
    model = SASRecModel(
        n_blocks=params["layers"],
        n_heads=params["heads"],
        n_factors=params["dim"],
        dropout_rate=params["dropout"],
        session_max_len=params["max_length"],
        batch_size=params["batch_size"],
        lr=params["lr"],
        loss="softmax",
        get_trainer_func=lambda: Trainer(
            max_epochs=1 + repeats, accelerator="cpu", callbacks=[note_the_end], **quiet
        ),
    )
    log = rows.rename(columns={"user": "user_id", "item": "item_id"})
    log = log.assign(weight=1.0, datetime=pd.to_datetime(log.pop("time"), unit="s"))
    model.fit(Dataset.construct(log))
    batches = model.data_preparator.get_dataloader_train()
    targets = sum(int(batch["y"].count_nonzero()) for batch in batches)
    return {"seconds": median(np.diff(ends, axis=0)), "targets": targets}


def recbole(rows: pd.DataFrame, params: dict[str, Any], repeats: int) -> Figures:
    """It encodes a padded prefix for each target, so every step costs the same."""
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.utils import get_model, get_trainer

    # Its split takes the last two rows of each user, so those are given twice more.
    last = rows.groupby("user").tail(1)
    rows = pd.concat([rows, last, last]).sort_values("time", kind="stable")
    Path("rows").mkdir()
    header = ["user_id:token", "item_id:token", "timestamp:float"]
    rows.assign(time=range(len(rows))).to_csv(
        "rows/rows.inter", sep="\t", header=header, index=False
    )
    targets_per_user = len(rows) / len(last) - 3
    keys = {
        "data_path": ".",
        "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
        "MAX_ITEM_LIST_LENGTH": params["max_length"],
        "n_layers": params["layers"],
        "n_heads": params["heads"],
        "hidden_size": params["dim"],
        "inner_size": params["dim"],
        "hidden_act": "relu",
        "hidden_dropout_prob": params["dropout"],
        "attn_dropout_prob": 0.0,
        "loss_type": "CE",
        "train_neg_sample_args": None,
        "train_batch_size": round(params["batch_size"] * targets_per_user),
        "use_gpu": False,
        "show_progress": False,
    }
    config = Config(model="SASRec", dataset="rows", config_dict=keys)
    train, _, _ = data_preparation(config, create_dataset(config))
    network = get_model("SASRec")(config, train._dataset)
    trainer = get_trainer(config["MODEL_TYPE"], "SASRec")(config, network)
    batches = list(itertools.islice(train, 1 + repeats))
    steps = [timed(trainer._train_epoch, [batch], 0)[1] for batch in batches][1:]
    targets = len(train._dataset)
    return {
        "seconds": list(np.array(median(steps)) * targets / train.step),
        "targets": targets,
        "note": f"scaled up from {len(steps)} of {len(train)} steps",
    }


def measure(folder: Path, tool: str, params: dict[str, Any], repeats: int, threads: int) -> Figures:
    torch.set_num_threads(threads)
    side = {"recbench": recbench, "rectools": rectools, "recbole": recbole}[tool]
    return side(pd.read_csv(folder / "rows.csv"), params, repeats)


if __name__ == "__main__":
    serve(measure)
