"""About how much memory a fit takes, and what would fit where that is too much. No torch."""

import bisect
from collections.abc import Callable, Mapping
from typing import Any

from recbench.built_in import built_in_configs
from recbench.errors import OutOfMemoryError
from recbench.models.formulas import Sizes, value_of
from recbench.models.settings import ModelSettings
from recbench.phrases import listed

ROW_BYTES = 40  # every model holds the pairs, by user and by item
_SIZES = ("dim", "hidden_dim", "batch_size")  # the keys that a refusal may ask to lower
_FRUGAL = ("ials", "bprmf")  # offered in place of a model that does not fit


def footprint(model: ModelSettings, sizes: Sizes) -> int | None:
    """In bytes, or None if its file has no formula. Here `sizes` counts untrained ids too."""
    if model.traits.memory is None:
        return None
    return _bytes(model.traits.memory, model.with_numbers(sizes).params, sizes)


def refusal(model: ModelSettings, sizes: Sizes, room: int, where: str) -> OutOfMemoryError | None:
    """`where` follows the amount of `room`, as in "is free on the cpu"."""
    formula, params = model.traits.memory, model.with_numbers(sizes).params
    if formula is None or (needed := _bytes(formula, params, sizes)) <= room:
        return None
    fixes = []
    for key in (key for key in _SIZES if key in params):
        most = _most(params[key], lambda n: _bytes(formula, params | {key: n}, sizes) <= room)  # noqa: B023
        fixes += [f"Lower model.{key} to {most:,}."] if most else []
    if share := _most(1000, lambda n: _bytes(formula, params, _shrunk(sizes, n)) <= room):
        fewer = _shrunk(sizes, share)
        use = "Or use" if fixes else "Use"
        fixes.append(f"{use} a filter that leaves {fewer.users:,} users and {fewer.items:,} items.")
    files = [built_in_configs("model")[name] for name in _FRUGAL]
    fitting = [
        name
        for name, file in zip(_FRUGAL, files, strict=True)
        if file["_target_"] != model.target
        and _bytes(file["traits"]["memory"], file, sizes) <= room
    ]
    fixes += [f"At this size, {listed(fitting)} would fit."] if fitting else []
    return OutOfMemoryError(
        f"Too little memory: {model.name} needs about {needed / 2**30:,.1f} GiB for "
        f"{sizes.users:,} users and {sizes.items:,} items, and {room / 2**30:,.1f} GiB {where}. "
        + (" ".join(fixes) or "Use a smaller model and less data.")
    )


def _bytes(formula: str, params: Mapping[str, Any], sizes: Sizes) -> int:
    numbers = {key: value for key, value in params.items() if isinstance(value, int | float)}
    return round(value_of(formula, numbers | sizes._asdict())) + ROW_BYTES * sizes.rows


def _shrunk(sizes: Sizes, thousandths: int) -> Sizes:
    return Sizes(*(max(1, size * thousandths // 1000) for size in sizes))


def _most(limit: int, fits: Callable[[int], bool]) -> int:
    """The largest number up to `limit` that fits, or 0."""
    return bisect.bisect_left(range(1, min(limit, 2**62) + 1), True, key=lambda n: not fits(n))
