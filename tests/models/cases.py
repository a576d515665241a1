"""Small splits, and the models of conf/model/, for the tests of models and of training."""

from pathlib import Path

import numpy as np
import torch
import yaml

from recbench.data.features import ItemFeatures
from recbench.data.part import Part
from recbench.data.split import Split
from recbench.models.formulas import Sizes
from recbench.models.settings import BLOCKS, EXTERNAL, ModelSettings
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit, new_model
from recbench.training.settings import TrainerSettings

CONFIGS = Path(__file__).parents[2] / "conf" / "model"
CPU = torch.device("cpu")


def read_config(name):
    config = yaml.safe_load((CONFIGS / f"{name}.yaml").read_text())
    parents = [parent for parent in config.pop("defaults", []) if parent != "_self_"]
    return read_config(parents[0]) | config if parents else config


ALL = sorted(path.stem for path in CONFIGS.glob("*.yaml") if path.stem != EXTERNAL)
GRADIENT = [name for name in ALL if "lr" in read_config(name)]


def settings(name, **changes):
    config = read_config(name)
    blocks = {key: config.pop(key) for key in BLOCKS if key in config}
    target = config.pop("_target_")
    searched = blocks.get("space", {})
    config = {key: value for key, value in config.items() if value is not None or key in searched}
    model = ModelSettings(name=name, target=target, params=config | changes, **blocks)
    return model.with_numbers(Sizes(users=943, items=1203, rows=66_000))


def small(name, **changes):
    """The model at sizes that suit a few dozen users."""
    sizes = {"dim": 8, "hidden_dim": 16, "attention_dim": 4, "mlp": [8, 6, 4], "batch_size": 64}
    known = read_config(name)
    return settings(name, **{key: value for key, value in sizes.items() if key in known} | changes)


def trainer(max_epochs=3, patience=50, accelerator="cpu", **more):
    return TrainerSettings(
        max_epochs=max_epochs, patience=patience, accelerator=accelerator, **more
    )


def part(pairs):
    users, items = np.array(sorted(pairs), dtype=np.int32).reshape(-1, 2).T
    times = np.random.default_rng(0).permutation(len(users))
    return Part(users.copy(), items.copy(), times)


def split_of(n_users, n_items, train, valid=(), test=()):
    ids = [np.array([str(i) for i in range(n)], dtype=object) for n in (n_users, n_items)]
    return Split(*ids, part(train), part(valid), part(test), features=features(n_items))


def features(n_items):
    """Each item's parity as a tag, and some noise."""
    noise = np.random.default_rng(0).normal(0, 0.2, (n_items, 3)).astype(np.float32)
    return ItemFeatures(np.arange(n_items + 1), np.arange(n_items) % 2, 2, noise, "parity", "0")


def two_tastes():
    """Even users like even items and odd users odd ones. Each hides two of their twelve."""
    rng = np.random.default_rng(0)
    parts = [], [], []
    for user in range(48):
        liked = [(user, item) for item in rng.permutation(np.arange(user % 2, 24, 2))]
        for pairs, more in zip(parts, (liked[2:], liked[:1], liked[1:2]), strict=True):
            pairs += more
    return split_of(48, 24, *parts)


def ragged(n_users=14, n_items=70, seed=0):
    """Uneven histories. User 0 has no item, user 1 has one, user 2 has all but the last, which
    nobody has. There are more items than one strip of columns holds."""
    rng = np.random.default_rng(seed)
    train = [(1, 3), *((2, item) for item in range(n_items - 1))]
    valid = [(1, 4), (0, 5)]
    for user in range(3, n_users):
        items = rng.permutation(n_items - 1)[: rng.integers(3, n_items // 2)]
        valid.append((user, items[0]))
        train += [(user, item) for item in items[1:]]
    return split_of(n_users, n_items, train, valid, [(1, n_items - 1)])


def dense(split, dtype=torch.float64):
    rows = torch.zeros(split.n_users, split.n_items, dtype=dtype)
    rows[split.train.users.astype(int), split.train.items.astype(int)] = 1
    return rows


def unfitted(model, split, seed=0):
    return new_model(model, FitData.of(split), CPU, seed)


def fitted(model, split, seed=0, **stopping):
    return fit(model, FitData.of(split), trainer(**stopping), seed)


def scores(model, block=None):
    users = torch.arange(model.interactions.n_users, device=model.device)
    with model.scoring() as score:
        return torch.cat([score(some) for some in users.split(block or len(users))])
