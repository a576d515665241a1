"""The manual's tables of what the configs, the models and the benchmarks say."""

import ast
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from recbench.data.named import NAMED_SETS
from recbench.metric import built_in_metrics
from recbench.models.settings import BLOCKS

ROOT = Path(__file__).resolve().parents[1]
CONF = ROOT / "conf"
_KEY = re.compile(r"( *)(\w+):(.*?)(?: +# (.*))?")


def _configs(group: str) -> dict[str, Any]:
    files = sorted((CONF / group).glob("*.yaml"))
    return {file.stem: yaml.safe_load(file.read_text(encoding="utf-8")) for file in files}


def _opening_comment(name: str) -> str:
    text = (CONF / f"{name}.yaml").read_text(encoding="utf-8").removeprefix("# @package _global_\n")
    return " ".join(re.match(r"(# .*\n)*", text)[0].replace("# ", "").split())


def _code(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def keys(config: str, *prefix: str) -> pd.DataFrame:
    """Those that have a value and a comment."""
    rows, path = [], []
    for line in (CONF / f"{config}.yaml").read_text(encoding="utf-8").splitlines():
        if found := _KEY.fullmatch(line):
            indent, key, value, comment = found.groups()
            path = [*path[: len(indent) // 2], key]
            if value.strip() and comment:
                default = "" if value.strip() == "null" else f"`{value.strip()}`"
                rows.append([f"`{'.'.join([*prefix, *path])}`", default, comment])
    return pd.DataFrame(rows, columns=["key", "default", "meaning"])


def studies() -> pd.DataFrame:
    rows = [
        [f"`{name}`", _opening_comment(f"study/{name}"), _code(study["hydra"]["sweeper"]["params"])]
        for name, study in _configs("study").items()
    ]
    return pd.DataFrame(rows, columns=["`study=`", "purpose", "axes"])


def splits() -> pd.DataFrame:
    rows = [
        [f"`{name}`", _opening_comment(f"split/{name}"), _code(list(split)[3:])]
        for name, split in _configs("split").items()
    ]
    return pd.DataFrame(rows, columns=["`split=`", "cut", "keys"])


def metrics() -> pd.DataFrame:
    rows = [
        [
            f"`{name}`",
            _opening_comment(f"metric/{name}"),
            "higher" if metric.higher_is_better else "lower",
            "always" if metric.position else f"with `metrics=[{name}]`",
        ]
        for name, metric in built_in_metrics().items()
    ]
    return pd.DataFrame(rows, columns=["metric", "value", "better", "measured"])


def data() -> pd.DataFrame:
    rows = [
        [
            f"`{name}`",
            f"`{named.folder}/`: {_code(named.files)}",
            f"{named.rows:,}" if named.rows else "",
            "by hand" if named.manual else "on first use",
        ]
        for name, named in NAMED_SETS.items()
    ]
    return pd.DataFrame(rows, columns=["`data=`", "files", "rows", "fetched"])


def models() -> pd.DataFrame:
    rows = []
    for name, config in _configs("model").items():
        module, _, cls = config.pop("_target_", "").rpartition(".")
        if module:
            file = f"src/{module.replace('.', '/')}.py"
            nodes = ast.parse((ROOT / file).read_text(encoding="utf-8")).body
            node = next(n for n in nodes if isinstance(n, ast.ClassDef) and n.name == cls)
            paper = " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split())
            values = (f"{k}={v}" for k, v in config.items() if k not in BLOCKS and v is not None)
            rows.append([f"[`{name}`](../{file})", paper, _code(values)])
    return pd.DataFrame(rows, columns=["`model=`", "source", "defaults"])


def formulas() -> pd.DataFrame:
    users = defaultdict(list)
    for name, config in _configs("model").items():
        for key, formula in config.get("auto", {}).items():
            users[key, formula].append(name)
    rows = [[f"`{key}`", _code(names), f"`{formula}`"] for (key, formula), names in users.items()]
    return pd.DataFrame(sorted(rows), columns=["key", "models", "`auto` means"])


def shares() -> pd.DataFrame:
    """For each model, over its data sets."""
    table = pd.read_csv(ROOT / "benchmarks/results/defaults.csv")
    rows = [
        [
            f"`{model}`",
            len(own),
            f"{own['trials'].min()} to {own['trials'].max()}".replace(
                f"{own['trials'].max()} to ", ""
            ),
            *(
                f"{value:.0%}"
                for key in ("single", "sweep")
                for value in own[key].agg(["mean", "min"])
            ),
        ]
        for model, own in table.groupby("model")
    ]
    header = ["model", "data sets", "trials of the long search"]
    header += [
        f"{run}, {which}" for run in ("a single run", "a sweep") for which in ("mean", "worst")
    ]
    return pd.DataFrame(rows, columns=header)


def benchmark(name: str) -> pd.DataFrame:
    # As a header, pandas would number the names that repeat.
    rows = pd.read_csv(ROOT / f"benchmarks/results/{name}.csv", dtype=str, header=None)
    return rows[1:].set_axis(rows.iloc[0], axis="columns")


_MAKERS = (keys, studies, splits, metrics, data, models, formulas, shares, benchmark)
TABLES = {make.__name__: make for make in _MAKERS}
