"""A saved model, ready to recommend."""

import warnings
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recbench.data.cases import CaseRule
from recbench.data.features import ItemFeatures
from recbench.data.part import Part
from recbench.data.settings import DataSettings
from recbench.errors import RecbenchError
from recbench.models.bases.base import Recommender
from recbench.models.settings import NO_HISTORIES, ModelSettings
from recbench.phrases import listed
from recbench.saving import layout
from recbench.saving.histories import History, asked_about
from recbench.saving.ids import known_id
from recbench.saving.scoring import best_sample_scores, of_users, to_weights, top_items
from recbench.training.fit_data import FitData
from recbench.training.fitting import new_model
from recbench.training.runtime import pick_device
from recbench.training.scoring import scoring_after

_COLUMNS = ["user", "item", "rank", "score"]


class SavedModel:
    """What `recbench.load_model` returns. A plug-in's class is imported only `with_code`."""

    def __init__(self, path: Path, with_code: bool = False) -> None:
        self._folder, self._with_code = layout.find(path), with_code
        self._index, ids = layout.read(self._folder)
        index, self._rows = self._index, layout.read_arrays(self._folder, layout.ROWS)
        with layout.damage_named(self._folder / layout.INDEX):
            try:
                keys = ("name", "target", "params")
                self._settings = ModelSettings(**{key: index[key] for key in keys})
            except RecbenchError as error:
                raise ValueError(str(error).rstrip(".")) from None
        users, items = (np.array(ids[side], object) for side in ("users", "items"))
        with layout.damage_named(self._folder / layout.ROWS):
            self._check_rows(users=len(users), items=len(items))
            valid = self._part("valid") if "valid.users" in self._rows else None
            features = ItemFeatures.from_arrays(self._rows)
        rule = CaseRule(repeats=index.get("repeats", False), seed=index["tie_seed"])
        self._data = FitData(users, items, self._part("train"), valid, rule, features)
        self._known = np.unique(self._data.train.users).astype(np.int64)

    @property
    def users(self) -> list[str]:
        """The users that the model has learned from, and so can recommend for."""
        return sorted(self._data.user_ids[self._known])

    def recommend(
        self,
        users: Iterable[object] | object = None,
        k: int = 10,
        history: History | None = None,
    ) -> pd.DataFrame:
        """Each user's best `k` items that they do not have yet: user, item, rank and score.

        Ids are the original ones, as text. Without `users`, all are taken. In their place,
        `history` gives anyone's items, oldest first: a dict by name, a DataFrame or a file.
        """
        if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
            raise RecbenchError(f"k={k} is not allowed: it should be a whole number from 1.")
        if history is not None:
            if users is not None:
                raise RecbenchError("Give either users or a history, and not both.")
            return self._for_histories(history, int(k))
        asked = self._indices(self.users if users is None else users)
        if not len(asked):
            return pd.DataFrame(columns=_COLUMNS)
        distinct, inverse = np.unique(asked, return_inverse=True)
        items, scores = (side[inverse] for side in self._top(distinct, int(k)))
        return self._table(self._data.user_ids[asked], items, scores)

    def _for_histories(self, history: History, k: int) -> pd.DataFrame:
        name, data = self._settings.name, self._data
        if not (self._settings.built_in or self._with_code):
            raise RecbenchError(
                f"{name} is a plug-in, and needs its code to read a history. Name the folder of "
                "its code with --config-dir, or config_dir in Python."
            )
        if not self._module.reads_histories():
            raise RecbenchError(NO_HISTORIES.format(model=name, protocol="a new history"))
        chosen: dict[str, Any] = {key: self._index.get(key) for key in ("min_rating", "events")}
        source = DataSettings(
            source="file", repeats="keep" if data.rule.repeats else "first", **chosen
        )
        asked = asked_about(history, self._item_places, source)
        table = pd.DataFrame(columns=_COLUMNS)
        if asked.names:
            with scoring_after(self._module, data, asked.cases) as score:
                top = top_items(score, asked.cases, len(data.item_ids), k, self._module.device)
            table = self._table(np.array(asked.names, object), *top)
        if asked.warning:
            warnings.warn(asked.warning, stacklevel=3)
        table.attrs["unknown_items"] = len(asked.unknown)
        return table

    def _table(self, users: np.ndarray, items: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
        rows, places = np.nonzero(scores > -np.inf)
        ids = self._data.item_ids[items[rows, places]]
        columns = users[rows], ids, places + 1, scores[rows, places]
        return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))

    def __repr__(self) -> str:
        sizes = f"{len(self._known):,} users, {len(self._data.item_ids):,} items"
        return f"SavedModel({self._settings.name}: {sizes})"

    def _check_rows(self, **sizes: int) -> None:
        if not self._settings.built_in and not {"top.items", "top.scores"} <= self._rows.keys():
            raise ValueError(f"it has no lists of {self._settings.target}")
        for name, array in self._rows.items():
            size = sizes.get(name.partition(".")[2])
            if size and array.size and not 0 <= array.min() <= array.max() < size:
                raise ValueError(f"its {name} does not fit {layout.IDS}")

    def _part(self, name: str) -> Part:
        columns = {
            key.partition(".")[2]: a for key, a in self._rows.items() if key.startswith(name)
        }
        return Part(**columns)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {user: at for at, user in enumerate(self._data.user_ids)}

    @cached_property
    def _item_places(self) -> dict[str, int]:
        return {item: at for at, item in enumerate(self._data.item_ids)}

    def _indices(self, users: Iterable[object] | object) -> np.ndarray:
        several = users if isinstance(users, Iterable) and not isinstance(users, str) else [users]
        ids = [known_id(user, self._places) for user in several]
        if unknown := [repr(user) for user in ids if user not in self._places]:
            raise RecbenchError(
                f"The model does not know the user {listed(unknown)}. Ids are text, such as "
                f"{self.users[0]!r}, and users that the filter dropped are not known."
            )
        indices = np.array([self._places[user] for user in ids], np.int64)
        if untrained := [repr(ids[at]) for at in np.flatnonzero(~np.isin(indices, self._known))]:
            raise RecbenchError(
                f"The model has learned nothing about the user {listed(untrained)}, who is only in "
                "the held-out parts. Run it again with save=all, or give their items as a history."
            )
        return indices

    def _top(self, users: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        if not (self._settings.built_in or self._with_code):
            items, scores = self._rows["top.items"], self._rows["top.scores"]
            if min(k, len(self._data.item_ids)) > items.shape[1]:
                raise RecbenchError(
                    f"{self._settings.name} is a plug-in, and without its code only the best "
                    f"{items.shape[1]} items of each user are at hand. Lower k, or name the folder "
                    "of its code with --config-dir, or config_dir in Python."
                )
            rows = np.searchsorted(self._known, users)
            return items[rows, :k], scores[rows, :k]
        return self._scored(self._module, users, k)

    def _scored(
        self, module: Recommender, users: np.ndarray, k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        cases = of_users(users, self._part("seen"), self._data)
        with scoring_after(module, self._data) as score:
            return top_items(score, cases, len(self._data.item_ids), k, module.device)

    @cached_property
    def _module(self) -> Recommender:
        weights, device = layout.read_arrays(self._folder, layout.WEIGHTS), pick_device("auto")
        try:
            module = new_model(self._settings, self._data, device, self._index["seed"])
            module.load_state_dict(to_weights(weights))
            if not self._settings.built_in:
                self._check_against_stored_lists(module)
        except RecbenchError:
            raise
        except Exception as error:  # a plug-in's code may fail in any way
            raise RecbenchError(
                f"{self._settings.target} cannot be restored from {self._folder} ({error}). Use "
                "the code that it was saved with, which must keep all that it learns in parameters "
                "or buffers."
            ) from error
        return module

    def _check_against_stored_lists(self, module: Recommender) -> None:
        stored = self._rows["top.scores"][:8]
        _, scores = self._scored(module, self._known[:8], stored.shape[1])
        pairs = [(scores, stored)]
        if sample := self._index.get("sample_scores"):
            pairs.append((np.array(best_sample_scores(module)), np.array(sample)))
        if not all(np.allclose(*pair, rtol=1e-3, atol=1e-4) for pair in pairs):
            raise ValueError("it scores differently than when it was saved")
