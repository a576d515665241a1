"""Codes that stand, on W&B, for text that may be a path or come from the user's data.

Equal texts get equal codes on every machine, so runs still meet and differ as their folders do.
"""

import hashlib
import json
import re
from collections.abc import Collection
from typing import Any

# The words of built-in settings and of trials.csv. No other text in a setting is known to be safe.
_WORDS = {"", "auto", "bpr", "bce", "ce", "softmax", "xavier", "users"}
_WORDS |= {"ok", "pruned", "diverged", "failed"}
_REFERENCE = re.compile(r"\$\{[\w.]+\}")
_PLAIN = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?|true|false|null")
_BUDGET = re.compile(r"trainer\.\w+")
_CLOCK = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(_\d+)?")


def code(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    if re.fullmatch("private-[0-9a-f]{8}", text):  # of a run that was read from W&B
        return text
    return "private-" + hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


def sent_name(name: str) -> str:
    """A name that the user chose for results to show. One made from a path is not shown."""
    return name if re.fullmatch(r"[^/\\]*", name) else code(name)


def sent_group(folder_name: str) -> str:
    """Only a default folder's name, which is a time, is no part of the user's own paths."""
    return folder_name if _CLOCK.fullmatch(folder_name) else code(folder_name)


def sent_setting(value: Any) -> Any:
    """
    >>> sent_setting([0.5, "bpr", None]), sent_setting("vectors.npy")
    ([0.5, 'bpr', None], 'private-3337178f')
    """
    if isinstance(value, list):
        return [sent_setting(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, str) and (value in _WORDS or _REFERENCE.fullmatch(value)):
        return value
    return code(value)


def label_parts(label: str) -> tuple[str, list[tuple[str, str]]]:
    """
    >>> label_parts("ncf[dim=8,mlp=[4,2]]")
    ('ncf', [('dim', '8'), ('mlp', '[4,2]')])
    """
    name, bracket, rest = label.partition("[")
    parts = re.split(r",(?=[^,=]+=)", rest.removesuffix("]")) if bracket else []
    return name, [(part.partition("=")[0], part.partition("=")[2]) for part in parts]


def sent_variant(label: str, keys: Collection[str]) -> str:
    """A model's name in a report, such as ease[reg=5]. `keys` are those of its settings."""
    name, parts = label_parts(label)
    sent = []
    for key, value in parts:
        items = value.removeprefix("[").removesuffix("]").split(",")
        is_plain = all(item in _WORDS or _PLAIN.fullmatch(item) for item in items)
        if key in ("source", "lists") and re.fullmatch("[0-9a-f]{8}", value):
            sent.append(f"{key}={value}")
        elif key in keys or key in ("tuned", "revision") or _BUDGET.fullmatch(key):
            sent.append(f"{key}={value if is_plain else code(value)}")
        else:
            sent.append(code(f"{key}={value}"))
    return sent_name(name) + (f"[{','.join(sent)}]" if sent else "")
