"""A metric or a split as its YAML file names it: a function, or a class with `__call__`."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from recbench.errors import RecbenchError
from recbench.plugins.in_memory import digest_in_memory
from recbench.plugins.inputs import watching, without_doubt
from recbench.plugins.targets import is_built_in, locate, target_digest
from recbench.plugins.user_files import shown


@dataclass(frozen=True)
class Function:
    target: str
    owner: str  # for messages, such as "split weekend"
    params: Mapping[str, Any] = field(default_factory=dict)  # a class is built with these

    def __call__(self, argument: object, **keywords: Any) -> Any:
        return self._ready(argument, keywords)()

    def check(self, **keywords: Any) -> None:
        """Refuse one that cannot be imported, or cannot take what it will be given."""
        self._ready(None, keywords)

    @contextmanager
    def traced(self) -> Iterator[dict[str, str]]:
        """Afterwards, what it yields has a digest of each file that the user's code has used."""
        code: dict[str, str] = {}
        if is_built_in(self.target):
            yield code
            return
        if (own := target_digest(self.target, self.owner)) is None:
            found = locate(self.target, self.owner)
            own = digest_in_memory(found, getattr(found, "func", found).__module__)
        with watching() as used:
            locate(self.target, self.owner)
            yield code
        digests = {shown(name): without_doubt(one) for name, one in used.inputs().items()}
        code |= {"class": own} | {name: one for name, one in sorted(digests.items()) if one}

    def _ready(self, argument: object, keywords: Mapping[str, Any]) -> Callable[[], Any]:
        found = locate(self.target, self.owner)
        if inspect.isclass(found):
            self._check_signature(found, (), self.params)
            found = found(**self.params)
        else:
            keywords = {**self.params, **keywords}
        self._check_signature(found, (argument,), keywords)
        return lambda: found(argument, **keywords)

    def _check_signature(self, found: Any, given: tuple[Any, ...], keys: Mapping[str, Any]) -> None:
        if is_built_in(self.target):
            return
        try:
            inspect.signature(found).bind(*given, **keys)
        except TypeError as error:
            wanted = ", ".join(["one argument"] * len(given) + [f"{key}=" for key in keys])
            raise RecbenchError(
                f"{self.target} of {self.owner} cannot be called with {wanted or 'nothing'} "
                f"({error}). Change its signature, or the keys in its YAML file."
            ) from None
        except ValueError:  # it has no signature to read, so only the call can tell
            return
