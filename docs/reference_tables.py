"""The manual's tables of what the configs, the models and the benchmarks say."""

import ast
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from recbench.data.named import NAMED_SETS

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
        [f"`{name}`", _opening_comment(f"split/{name}"), _code(list(split)[2:])]
        for name, split in _configs("split").items()
    ]
    return pd.DataFrame(rows, columns=["`split=`", "cut", "keys"])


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
            values = (f"{k}={v}" for k, v in config.items() if k != "space" and v is not None)
            rows.append([f"[`{name}`](../{file})", paper, _code(values)])
    return pd.DataFrame(rows, columns=["`model=`", "source", "defaults"])


def tuned() -> pd.DataFrame:
    groups = defaultdict(list)
    for folder in sorted(CONF.glob("tuned/*/")):
        for model, file in _configs(f"tuned/{folder.name}").items():
            protocol = _code(file["protocol"][axis] for axis in ("filter", "split"))
            groups[f"`{folder.name}`", protocol, f"`{file['search']}`", file["trials"]].append(
                model
            )
    rows = [[*key, _code(names)] for key, names in sorted(groups.items())]
    return pd.DataFrame(rows, columns=["data", "protocol", "search", "trials", "models"])


def benchmark(name: str) -> pd.DataFrame:
    # As a header, pandas would number the names that repeat.
    rows = pd.read_csv(ROOT / f"benchmarks/results/{name}.csv", dtype=str, header=None)
    return rows[1:].set_axis(rows.iloc[0], axis="columns")


TABLES = {make.__name__: make for make in (keys, studies, splits, data, models, tuned, benchmark)}
