"""Python objects as models, splits and metrics. Each becomes the config file that it stands for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from recbench.errors import RecbenchError
from recbench.metric import built_in_metrics
from recbench.plugins.targets import as_target

_PLAIN = (str, int, float, bool, type(None))


class Configs:
    """A config folder that lasts as long as the call that needs it."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.folders: list[Path] = []  # none until an object needs one

    def choices(self, group: str, given: Any) -> list[str]:
        """The configs for a name, an object, a list of those, or a dict of them by name."""
        if isinstance(given, Mapping) and not given.keys() & {"_target_", "defaults"}:
            named = list(given.items())
        else:
            is_list = isinstance(given, Sequence) and not isinstance(given, str)
            named = [(_name_of(one), one) for one in (given if is_list else [given])]
        names = [str(name) for name, _ in named]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise RecbenchError(
                f"Two of the {group}s are called {repeated[0]}. Give them as a dict, by name."
            )
        return [self._choice(group, name, one) for name, (_, one) in zip(names, named, strict=True)]

    def _choice(self, group: str, name: str, given: Any) -> str:
        if isinstance(given, str):
            if given == name:
                return given
            given = {"defaults": [given]}
        values = dict(given) if isinstance(given, Mapping) else {"_target_": given}
        if not isinstance(target := values.get("_target_", ""), str):
            values["_target_"] = self._stack.enter_context(as_target(target, f"{group}.{name}"))
        if group == "metric":
            _check_metric(name, values)
        if isinstance(extended := values.get("defaults"), list) and "_self_" not in extended:
            values["defaults"] = [*extended, "_self_"]
        if not self.folders:
            self.folders.append(Path(self._stack.enter_context(TemporaryDirectory())))
        folder = self.folders[0] / group
        folder.mkdir(exist_ok=True)
        # A metric is called after its file. The others may have the name of a built-in one.
        choice = name if group == "metric" else f"object_{len(list(folder.iterdir()))}"
        if not choice.replace("-", "_").isidentifier():
            raise RecbenchError(f"The metric {name!r} needs a name of letters, digits and _.")
        values = {"name": name} | values if group == "metric" else values | {"name": name}
        text = yaml.safe_dump(_plain(values, name), sort_keys=False)
        (folder / f"{choice}.yaml").write_text(text, encoding="utf-8")
        return choice


@contextmanager
def object_configs() -> Iterator[Configs]:
    with ExitStack() as stack:
        yield Configs(stack)


def _check_metric(name: str, values: Mapping[str, Any]) -> None:
    if name in built_in_metrics():
        raise RecbenchError(f"{name} is a built-in metric. Give yours another name.")
    if not values.keys() & {"higher_is_better", "defaults"}:
        raise RecbenchError(
            f"The report must know whether a higher {name} is better. Write "
            f"metrics={{{name!r}: {{'_target_': FUNCTION, 'higher_is_better': True}}}}."
        )


def _name_of(given: Any) -> str:
    if isinstance(given, Mapping):
        extended = given.get("defaults") or [""]
        return str(given.get("name") or _name_of(given.get("_target_", extended[0])))
    if isinstance(given, str):
        return given
    return str(getattr(given, "__name__", type(given).__name__)).strip("<>")


def _plain(value: Any, name: str) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, name) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, name) for item in value]
    if not isinstance(value, (*_PLAIN, Path)):
        raise RecbenchError(
            f"{name} has a value of the type {type(value).__name__}, which no config can hold. "
            "Give numbers, text and lists, and let a function of yours supply the rest."
        )
    return str(value) if isinstance(value, Path) else value
