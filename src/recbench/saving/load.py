"""A saved model, ready to recommend."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd

from recbench.data.split import Part
from recbench.errors import RecbenchError
from recbench.models.base import Recommender
from recbench.models.settings import ModelSettings
from recbench.phrases import listed
from recbench.runs.csv_text import unguard
from recbench.saving import layout
from recbench.saving.scoring import to_weights, top_items
from recbench.training.fitting import FitData, new_model, scoring_after
from recbench.training.runtime import pick_device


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
        self._data = FitData(users, items, self._part("train"), valid, index["tie_seed"])
        self._known = np.unique(self._data.train.users).astype(np.int64)

    @property
    def users(self) -> list[str]:
        """The users that the model has learned from, and so can recommend for."""
        return sorted(self._data.user_ids[self._known])

    def recommend(self, users: Iterable[object] | object = None, k: int = 10) -> pd.DataFrame:
        """Each user's best `k` items that they do not have yet: user, item, rank and score.

        Ids are the original ones, as text. Without `users`, all are taken.
        """
        if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
            raise RecbenchError(f"k={k} is not allowed: it should be a whole number from 1.")
        asked = self._indices(self.users if users is None else users)
        if not len(asked):
            return pd.DataFrame(columns=["user", "item", "rank", "score"])
        distinct, inverse = np.unique(asked, return_inverse=True)
        items, scores = (side[inverse] for side in self._top(distinct, int(k)))
        rows, places = np.nonzero(scores > -np.inf)
        return pd.DataFrame(
            {
                "user": self._data.user_ids[asked[rows]],
                "item": self._data.item_ids[items[rows, places]],
                "rank": places + 1,
                "score": scores[rows, places],
            }
        )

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

    def _indices(self, users: Iterable[object] | object) -> np.ndarray:
        several = users if isinstance(users, Iterable) and not isinstance(users, str) else [users]
        ids = [unicodedata.normalize("NFC", str(user).strip()) for user in several]
        # An id may come from a CSV file of recbench's, with an apostrophe in front.
        ids = [user if user in self._places else unguard(user) for user in ids]
        if unknown := [repr(user) for user in ids if user not in self._places]:
            raise RecbenchError(
                f"The model does not know the user {listed(unknown)}. Ids are text, such as "
                f"{self.users[0]!r}, and users that the filter dropped are not known."
            )
        indices = np.array([self._places[user] for user in ids], np.int64)
        if untrained := [repr(ids[at]) for at in np.flatnonzero(~np.isin(indices, self._known))]:
            raise RecbenchError(
                f"The model has learned nothing about the user {listed(untrained)}, who is only in "
                "the held-out parts. Run it again with save=all."
            )
        return indices

    def _top(self, users: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        shape = len(self._data.user_ids), len(self._data.item_ids)
        if not (self._settings.built_in or self._with_code):
            items, scores = self._rows["top.items"], self._rows["top.scores"]
            if min(k, shape[1]) > items.shape[1]:
                raise RecbenchError(
                    f"{self._settings.name} is a plug-in, and without its code only the best "
                    f"{items.shape[1]} items of each user are at hand. Lower k, or name the folder "
                    "of its code with --config-dir, or config_dir in Python."
                )
            rows = np.searchsorted(self._known, users)
            return items[rows, :k], scores[rows, :k]
        with scoring_after(self._module, self._data) as score:
            return top_items(score, users, self._part("seen"), shape, k, self._module.device)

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
        stored, shape = self._rows["top.scores"][:8], (len(self._places), len(self._data.item_ids))
        with scoring_after(module, self._data) as score:
            _, scores = top_items(
                score, self._known[:8], self._part("seen"), shape, stored.shape[1], module.device
            )
        if not np.allclose(scores, stored, rtol=1e-3, atol=1e-4):
            raise ValueError("it scores differently than when it was saved")
