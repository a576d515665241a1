"""The data stage's entry point: from settings to a split."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from recbench.data.build import build, load, needs_time, no_time_error
from recbench.data.demo import demo_log
from recbench.data.log import Ids, Log, Times
from recbench.data.named import NAMED_SETS
from recbench.data.settings import DataSettings, FilterSettings, SplitSettings
from recbench.data.split import PART_NAMES, Split

__all__ = ["check", "has_time", "needs_time", "prepare"]


def check(data: DataSettings, filter: FilterSettings, split: SplitSettings) -> None:
    if needs_time(split) and not has_time(data):
        raise no_time_error(data, split, own_file=False)


def has_time(data: DataSettings) -> bool:
    return data.source not in NAMED_SETS or NAMED_SETS[data.source].has_time


@lru_cache(maxsize=4)
def prepare(
    data: DataSettings, filter: FilterSettings, split: SplitSettings, cache_dir: Path | None
) -> Split:
    check(data, filter, split)
    if data.source == "demo":
        log = demo_log()
    elif data.source in NAMED_SETS:
        named = NAMED_SETS[data.source]
        folder = Path(os.environ["RECBENCH_DATA_DIR"]) / named.folder
        log = _read(folder / (named.also or named.files[0]))
    elif data.source == "presplit":
        logs = [_read(Path(str(data.path)) / f"{name}.tsv") for name in PART_NAMES]
        parts = np.arange(3, dtype=np.int8).repeat([len(log) for log in logs])
        log = replace(Log.join(logs), parts=parts)
    else:
        log = _read(Path(str(data.path)))
    return build(load(log, data, split.name == "given"), data, filter, split)


def _read(path: Path) -> Log:
    text = path.read_bytes().replace(b"::", b",").replace(b"\t", b",")
    headed = text[:4].lower() == b"user"
    names = None if headed else ["user", "item", "rating", "timestamp"]
    frame = pd.read_csv(pa.BufferReader(text), names=names, dtype=str, keep_default_na=False)
    return Log(
        Ids.of(pa.array(frame.iloc[:, 0])),
        Ids.of(pa.array(frame.iloc[:, 1])),
        frame["rating"].to_numpy(np.float64) if "rating" in frame else None,
        Times(frame["timestamp"].to_numpy(np.int64)) if "timestamp" in frame else None,
    )
