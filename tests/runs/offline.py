"""Read W&B's offline files back."""

import json
import struct
from dataclasses import dataclass, field

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER = 32768, 7
WHOLE, LAST = 1, 4


@dataclass
class OfflineRun:
    info: object = None  # project, run_group, display_name, job_type, tags
    config: dict = field(default_factory=dict)
    summary: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    files: set = field(default_factory=set)
    kinds: set = field(default_factory=set)
    exit_code: int | None = None  # None unless the run was closed


def offline_runs(folder):
    return [_read(path) for path in sorted(folder.rglob("*.wandb"))]


def everything(folder):
    """Every record and file of the runs under `folder`, as bytes."""
    found = []
    for path in folder.rglob("*.wandb"):
        found += [record.SerializeToString() for record in _records(path.read_bytes())]
        found += [file.read_bytes() for file in path.parent.glob("files/**/*") if file.is_file()]
    return found


def _read(path):
    run = OfflineRun()
    for record in _records(path.read_bytes()):
        kind = record.WhichOneof("record_type")
        run.kinds.add(kind)
        if kind == "run":
            run.info = record.run
            run.config |= _values(record.run.config.update)
        elif kind in ("config", "summary"):
            getattr(run, kind).update(_values(getattr(record, kind).update))
        elif kind == "history":
            run.history.append(_values(record.history.item))
        elif kind == "files":
            run.files |= {file.path for file in record.files.files}
        elif kind == "exit":
            run.exit_code = record.exit.exit_code
    return run


def _values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def _records(content):
    """The file is a LevelDB log: records cut into chunks that never cross a block."""
    position, pending = HEADER, b""
    while position + HEADER <= len(content):
        if (left := -position % BLOCK) and left < HEADER:
            position += left
            continue
        _, size, kind = struct.unpack_from("<IHB", content, position)
        position += HEADER + size
        pending += content[position - size : position]
        if kind in (WHOLE, LAST):
            yield Record.FromString(pending)
            pending = b""
