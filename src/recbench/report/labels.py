"""Short names for figures, which still tell the variants of a model apart."""

from collections import defaultdict
from collections.abc import Sequence

from recbench.axes import split_label
from recbench.phrases import printable

_LONGEST = 40  # characters
_MORE = "\N{HORIZONTAL ELLIPSIS}"


def short_labels(names: Sequence[str]) -> list[str]:
    """Shorten long names to the parameters in which they differ. No two come out alike.

    >>> short_labels([f"lightgcn[batch_size=2048,dim={dim},layers=2,lr=0.001]" for dim in (8, 64)])
    ['lightgcn[dim=8,…]', 'lightgcn[dim=64,…]']
    """
    siblings = defaultdict(list)
    for name in names:
        base, parameters = split_label(name)
        siblings[base].append(parameters)
    telling = {base: _telling_keys(variants) for base, variants in siblings.items()}

    def shortened(name: str) -> str:
        base, parameters = split_label(name)
        if len(name) <= _LONGEST:
            return name
        if not parameters:
            return f"{name[: _LONGEST // 2]}{_MORE}{name[-_LONGEST // 2 :]}"
        kept = [f"{key}={value}" for key, value in parameters.items() if key in telling[base]]
        return f"{base}[{','.join(kept + [_MORE] * (len(kept) < len(parameters)))}]"

    short = [shortened(name) for name in names]
    return [
        printable(label if short.count(label) == 1 else name)
        for name, label in zip(names, short, strict=True)
    ]


def _telling_keys(variants: list[dict[str, str]]) -> list[str]:
    """A few keys whose values tell the variants apart, taking the most telling first."""

    def distinct(keys: list[str]) -> int:
        return len({tuple(variant.get(key) for key in keys) for variant in variants})

    keys = sorted({key for variant in variants for key in variant})
    chosen: list[str] = []
    while distinct(chosen) < distinct(keys):
        unused = [key for key in keys if key not in chosen]
        chosen.append(max(unused, key=lambda key: distinct([*chosen, key])))
    return chosen
