"""CUDA graphs, imitated on a CPU.

As on a GPU, a capture notes each operation with its arguments and changes no tensor, and a replay
repeats them in the same memory without running any Python of the step. So a number that Python
gave the step is frozen, and a wait on the host is an error. It shows nothing about CUDA itself.
"""

from contextlib import nullcontext
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

WAITS = ("_local_scalar_dense", "nonzero", "unique", "bincount", "masked_select")


def _dense(value):
    leaves = tree_leaves(value)
    return [x for x in leaves if isinstance(x, torch.Tensor) and x.layout == torch.strided]


def _frozen(value):
    """The same memory, in the shape that it has now."""
    return tree_map_only(torch.Tensor, torch.Tensor.detach, value)


class Graph(TorchDispatchMode):
    def capture_begin(self, pool=None, capture_error_mode=None):
        self.operations, self.overwritten, self.random = [], [], torch.get_rng_state()
        self.__enter__()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if any(word in str(op) for word in WAITS):
            raise RuntimeError(f"{op} would synchronize during a capture")
        kwargs, schema = kwargs or {}, op._schema.arguments
        given = dict(zip((one.name for one in schema), args, strict=False)) | kwargs
        changed = [given.get(a.name) for a in schema if a.alias_info and a.alias_info.is_write]
        written = [] if torch.Tag.inplace_view in op.tags else _dense(changed)
        self.overwritten += [(tensor.detach(), tensor.clone()) for tensor in written]
        arguments, result = _frozen((args, kwargs)), op(*args, **kwargs)
        known = {tensor.untyped_storage().data_ptr() for tensor in _dense(arguments)}
        made = [x for x in _dense(result) if x.untyped_storage().data_ptr() not in known]
        if written or made:
            self.operations.append((op, arguments, _frozen(_dense(result)) if made else []))
        return result

    def capture_end(self):
        self.__exit__(None, None, None)
        for tensor, before in reversed(self.overwritten):
            tensor.copy_(before)
        self.overwritten.clear()
        torch.set_rng_state(self.random)

    def replay(self):
        for op, (args, kwargs), outputs in self.operations:
            for kept, new in zip(outputs, _dense(op(*args, **kwargs)), strict=False):
                kept.copy_(new)

    def pool(self):
        return None


def imitated_graphs():
    def nothing(*_):
        return None

    return mock.patch.multiple(
        torch.cuda,
        CUDAGraph=Graph,
        stream=nullcontext,
        get_rng_state=lambda device: torch.get_rng_state(),
        set_rng_state=lambda state, device: torch.set_rng_state(state),
        **dict.fromkeys(["Stream", "synchronize", "empty_cache"], nothing),
        **dict.fromkeys(["get_sync_debug_mode", "set_sync_debug_mode"], nothing),
    )
