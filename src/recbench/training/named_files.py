"""The files that a plug-in's parameters name. A fit depends on them as it does on its code."""

import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from recbench.data.cache import files_digest
from recbench.models.settings import ModelSettings
from recbench.training.loading import model_class


def named_files(model: ModelSettings, values: Any) -> dict[str, str]:
    """A digest for each text among `values` that is the path of a file, or of a folder of files.

    A relative path is tried in the working directory and beside the class's file.
    """
    if model.built_in:
        return {}
    roots = [Path.cwd()]
    with suppress(TypeError, OSError):  # a class typed into a notebook has no file
        roots.append(Path(inspect.getfile(model_class(model))).parent)
    found = {
        text: list(dict.fromkeys(file for root in roots for file in _files(root, text)))
        for text in _texts(values)
    }
    return {text: files_digest(files) for text, files in found.items() if files}


def _files(root: Path, text: str) -> list[Path]:
    try:
        path = (root / Path(text).expanduser()).resolve()
        # "" and "." name the root, which holds much that is no part of the model.
        listed = sorted(path.iterdir()) if path.is_dir() and path != root.resolve() else [path]
        return [file for file in listed if file.is_file() and os.access(file, os.R_OK)]
    except (OSError, RuntimeError, ValueError):  # the text is no path
        return []


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
