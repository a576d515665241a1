"""Write a fitted model, with all that it needs to recommend on another machine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recbench.data.split import Part
from recbench.models.base import Recommender
from recbench.models.settings import ModelSettings
from recbench.saving import layout
from recbench.saving.scoring import to_arrays, top_items
from recbench.training.fitting import FitData, scoring_after

STORED_ITEMS = 100  # of each user's list, for a plug-in, whose code may not be at hand later


@dataclass(frozen=True)
class ModelToSave:
    module: Recommender
    settings: ModelSettings  # with the parameters that it was fitted with
    data: FitData  # what it learned from, and what a sequential model reads besides
    seen: Part  # the items that it never recommends
    seed: int
    save: str

    def __call__(self, folder: Path) -> None:
        data, settings = self.data, self.settings
        parts = {"train": data.train, "valid": data.valid}
        parts["seen"] = Part(self.seen.users, self.seen.items)
        rows = {
            f"{name}.{column}": array
            for name, part in parts.items()
            for column, array in (vars(part) if part is not None else {}).items()
            if array is not None
        }
        if not settings.built_in:
            users, shape = np.unique(data.train.users), (len(data.user_ids), len(data.item_ids))
            with scoring_after(self.module, data) as score:
                rows["top.items"], rows["top.scores"] = top_items(
                    score,
                    users.astype(np.int64),
                    self.seen,
                    shape,
                    STORED_ITEMS,
                    self.module.device,
                )
        index = settings.model_dump(include={"name", "target", "params"})
        index |= {"seed": self.seed, "tie_seed": data.tie_seed, "save": self.save}
        ids = {"users": data.user_ids.tolist(), "items": data.item_ids.tolist()}
        weights = to_arrays(self.module.state_dict())
        layout.write(folder, index, ids, {layout.ROWS: rows, layout.WEIGHTS: weights})
