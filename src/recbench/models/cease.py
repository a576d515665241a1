import torch
from torch import Tensor

from recbench.models.ease import EASE
from recbench.models.interactions import Interactions
from recbench.models.kernels.features import FeatureMatrix


class CEASE(EASE):
    """Jeunen, Van Balen and Goethals, "Closed-form models for collaborative filtering with
    side-information", RecSys 2020.

    EASE with each feature as one more user: X'X + feature_weight F F' takes the place of X'X.
    """

    if_singular = "Scale large numbers among the features to about 1, or raise model.reg."

    def __init__(self, train: Interactions, *, reg: float, feature_weight: float) -> None:
        super().__init__(train, reg=reg)
        self.feature_weight = feature_weight
        self.features = FeatureMatrix(train.features, train.items.device)

    def gram_columns(self, strip: slice, common: Tensor) -> Tensor:
        items = torch.arange(strip.start, strip.stop, device=self.device)
        return common.add_(self.features.products(items), alpha=self.feature_weight)
