"""Expand a sweep's axes into one config per cell, leaving out the cells that mean nothing."""

import itertools
import math
from collections.abc import Iterator, Sequence

from hydra.core.override_parser.types import Override

from recbench.config.composer import Composed, Composer
from recbench.config.launch import sweep_axes
from recbench.config.overrides import alternatives, parse, read_overrides
from recbench.config.tree import Tree, leaves
from recbench.config.values import ALWAYS_THERE
from recbench.data.settings import NO_COLUMN
from recbench.errors import RecbenchError
from recbench.models.settings import BLOCKS

MAX_CELLS = 100_000

# The keys that only some configs of their group have. Other cells do without them, so that
# `split=kfold,to_rs split.fold=0,1` is three jobs and not an error.
_OPTIONAL = ("split.", "search.", "model.")


def first_cell(composer: Composer, overrides: Sequence[Override]) -> Composed:
    """The config with its hydra node, at the first value of each sweep on the command line."""
    for override in overrides:
        if override.is_hydra_override() and override.is_sweep_override():
            raise RecbenchError(f"Cannot sweep over {override.key_or_group}. Give one value.")
        if override.is_hydra_override() and override.is_delete():
            raise RecbenchError(f"Cannot delete {override.key_or_group}. Give it a value instead.")
    # A key of a group may exist only under the configs that a study's axes choose.
    chosen = [_values(composer, override)[0] for override in overrides]
    general = [o for o in chosen if o.is_hydra_override() or "." not in o.key_or_group]
    try:
        return composer.compose(chosen)
    except RecbenchError:
        return composer.compose(general)


def expand(composer: Composer, overrides: Sequence[Override]) -> Iterator[Composed]:
    """Compose every cell. An override replaces the study's axis of the same key."""
    typed = {_axis(o): o for o in overrides if not o.is_hydra_override()}
    studies = [[o] for o in _values(composer, typed["study"])] if "study" in typed else [[]]
    others = [o for o in overrides if _axis(o) != "study"]
    for study in studies:
        listed = read_overrides(sweep_axes(first_cell(composer, [*others, *study])))
        axes = {_axis(o): o for o in listed} | typed | {_axis(o): o for o in study}
        values = [_values(composer, override) for override in axes.values()]
        if (count := math.prod(map(len, values))) > MAX_CELLS:
            raise RecbenchError(f"This sweep has {count:,} jobs. The limit is {MAX_CELLS:,}.")
        optional = {key for key in axes if key.startswith(_OPTIONAL) and key not in ALWAYS_THERE}
        optional |= (axes.keys() & {"filter", "split"}) - typed.keys()
        cells: list[Sequence[Override]] = list(itertools.product(*values))
        if "split" not in typed:
            cells = list(_with_given_splits(composer, cells))
        yield from _compose_cells(composer, cells, optional, set(typed))


def _with_given_splits(
    composer: Composer, cells: Sequence[Sequence[Override]]
) -> Iterator[Sequence[Override]]:
    """Data that holds its split in a column keeps it, as a folder of parts does."""
    has_parts: dict[tuple[object, ...], bool] = {}
    for cell in cells:
        own = [o for o in cell if _axis(o).partition(".")[0] in ("data", "study")]
        if (key := tuple(o.input_line for o in own)) not in has_parts:
            part = leaves(composer.compose(own, with_hydra=False).raw).get("data.columns.part")
            has_parts[key] = part not in (None, NO_COLUMN)
        others = [o for o in cell if _axis(o) != "split"]
        yield [*others, parse("split=given")] if has_parts[key] else cell


def _compose_cells(
    composer: Composer, cells: Sequence[Sequence[Override]], optional: set[str], typed: set[str]
) -> Iterator[Composed]:
    idle = []
    for cell in cells:
        groups = [override for override in cell if "." not in _axis(override)]
        config = composer.compose(groups).raw if optional else {}
        idle.append({key for key in optional if not _applies(key, config)})
    # A typed key that applies nowhere is a mistake: keep it, so that it is refused.
    mistaken = typed.intersection(*idle)
    for cell, keys in zip(cells, idle, strict=True):
        yield composer.compose([o for o in cell if _axis(o) not in keys - mistaken])


def _applies(axis: str, config: Tree) -> bool:
    group, _, key = axis.partition(".")
    if key:
        block, _, within = key.partition(".")
        if group == "model" and block in BLOCKS:  # as model.space.lr, for a model that has no lr
            return block not in ("space", "auto") or not within or within in config[group]
        return block in config.get(group, {})
    # A study's filters and splits give way to data that arrives already split.
    return bool(config.get("data", {}).get("source") != "presplit")


def _values(composer: Composer, override: Override) -> list[Override]:
    options = composer.options(override.key_or_group) if override.is_sweep_override() else []
    if override.key_or_group in ("model", "data"):  # a glob cannot supply the path that these need
        options = [name for name in options if name not in ("external", "file", "presplit")]
    return alternatives(override, options)


def _axis(override: Override) -> str:
    return override.get_key_element().lstrip("+~")
