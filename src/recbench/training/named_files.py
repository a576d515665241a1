"""The files that parameters name. They count even where native code opens them unseen."""

import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from recbench.digests import files_digest, hashed
from recbench.models.settings import ModelSettings
from recbench.training.loading import model_code


def named_files(model: ModelSettings, values: Any) -> dict[str, str]:
    """A digest for each text among `values` that is the path of a file, or of a folder of files.

    What lies in the subfolders of `in` has a digest of its own, under `in/*/`, since stored runs
    have one of the folder's own files alone.
    """
    digests = {}
    for text, paths in _named(model, values).items():
        if own := [file for path in paths for file in _files(path) if path in (file, file.parent)]:
            digests[text] = files_digest(own)
        if folders := [path for path in paths if path.is_dir()]:
            digests[f"{text}/*/"] = hashed([_below(folder) for folder in folders])
    return digests


def named_paths(model: ModelSettings, values: Any) -> set[Path]:
    """All that `named_files` covers."""
    paths = {path for paths in _named(model, values).values() for path in paths}
    return paths | {file.resolve() for path in paths for file in _files(path)}


def contents_digest(path: Path) -> str:
    """Of a file, or of the files at any depth in a folder."""
    return files_digest(_files(path))


def _named(model: ModelSettings, values: Any) -> dict[str, list[Path]]:
    """A relative path is tried in the working directory and beside the class's file."""
    if model.built_in:
        return {}
    roots = [Path.cwd()]
    with suppress(TypeError, OSError):  # a class typed into a notebook has no file
        roots.append(Path(inspect.getfile(model_code(model))).parent)
    return {
        text: list(dict.fromkeys(path for root in roots if (path := _path(root, text))))
        for text in _texts(values)
    }


def _path(root: Path, text: str) -> Path | None:
    with suppress(OSError, RuntimeError, ValueError):  # the text is no path
        path = (root / Path(text).expanduser()).resolve()
        # "", "." and "/" name the root or more, which holds much that is no part of the model.
        if path.exists() and not root.resolve().is_relative_to(path):
            return path
    return None


def _below(folder: Path) -> dict[str, str]:
    deeper = (file for file in _files(folder) if file.parent != folder)
    return {file.relative_to(folder).as_posix(): files_digest([file]) for file in deeper}


def _files(path: Path) -> list[Path]:
    found, seen = [path], {path.resolve()}
    for folder, subfolders, names in os.walk(path, followlinks=True):
        found += [Path(folder, name) for name in names]
        for name in sorted(subfolders):
            real = Path(folder, name).resolve()
            if name in ("__pycache__", ".git") or real in seen:  # links may run in a circle
                subfolders.remove(name)
            seen.add(real)
        subfolders.sort()
    return sorted(file for file in found if os.access(file, os.R_OK) and file.is_file())


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
