"""Write a fitted model, with all that it needs to recommend on another machine."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recbench.data.part import Part
from recbench.data.settings import DataSettings
from recbench.models.bases.base import Recommender
from recbench.models.settings import ModelSettings
from recbench.saving import layout
from recbench.saving.scoring import best_sample_scores, of_users, to_arrays, top_items
from recbench.training.fit_data import FitData
from recbench.training.scoring import scoring_after

STORED_ITEMS = 100  # of each user's list, for a plug-in, whose code may not be at hand later


@dataclass(frozen=True)
class ModelToSave:
    module: Recommender
    settings: ModelSettings  # with the parameters that it was fitted with
    data: FitData  # what it learned from, and what a sequential model reads besides
    seen: Part  # the items that it never recommends, unless repeats are kept
    seed: int
    save: str
    user_ids: np.ndarray  # all distinct
    source: DataSettings

    def __call__(self, folder: Path) -> None:
        data, settings = self.data, self.settings
        is_renamed = (self.user_ids != data.user_ids).any()
        if is_renamed and data.valid is None and data.train.timestamps is not None:
            # Equal times would otherwise be ordered by the new ids.
            data = replace(data, train=replace(data.train, file_rows=data.order.argsort()))
        parts = {"train": data.train, "valid": data.valid}
        parts["seen"] = Part(self.seen.users, self.seen.items)
        rows = {
            f"{name}.{column}": array
            for name, part in parts.items()
            for column, array in (vars(part) if part is not None else {}).items()
            if array is not None and column != "is_history"
        }
        if not settings.built_in:
            cases = of_users(np.unique(data.train.users).astype(np.int64), self.seen, data)
            with scoring_after(self.module, data) as score:
                rows["top.items"], rows["top.scores"] = top_items(
                    score, cases, len(data.item_ids), STORED_ITEMS, self.module.device
                )
        index = settings.model_dump(include={"name", "target", "params"})
        index |= {"seed": self.seed, "tie_seed": data.rule.seed, "save": self.save}
        index |= self.source.model_dump(include={"min_rating", "events"}, exclude_none=True)
        if not settings.built_in and self.module.reads_histories():
            index["sample_scores"] = best_sample_scores(self.module)
        if data.rule.repeats:
            index |= {"format": layout.EXTENDED, "repeats": True}
        if data.features and settings.may_read_features:
            rows |= data.features.to_arrays()
            index |= {"format": layout.EXTENDED}
        ids = {"users": self.user_ids.tolist(), "items": data.item_ids.tolist()}
        weights = to_arrays(self.module.state_dict())
        layout.write(folder, index, ids, {layout.ROWS: rows, layout.WEIGHTS: weights})
