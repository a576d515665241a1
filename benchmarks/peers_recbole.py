"""RecBole's side: an epoch plus a validation, through its own trainer and loaders."""

import functools
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
from peers_timing import Figures, median, serve, timed
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed

PARTS = ("train", "valid", "test")
SCALED = ("fism", "nais")  # a whole epoch takes minutes
SAMPLE_USERS = 24
FEW_BATCHES, SLOW_SECONDS = 3, 0.5
GPU_EVAL_BATCH = 40_960_000  # scores; all of ML-1M at once


def restore_removed_names() -> None:
    """Put back what RecBole 1.2.1 uses of NumPy 1 and of SciPy before 1.13."""
    for name, kind in {"float_": np.float64, "complex_": np.complex128, "unicode_": str}.items():
        vars(np).setdefault(name, kind)
    if not hasattr(scipy.sparse.dok_matrix, "_update"):
        scipy.sparse.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)


def settings(name: str, params: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """RecBole's model and keys for recbench's, with the evaluation batch that suits it best."""
    dim = params["dim"]
    model, keys = {
        "bprmf": lambda: ("BPR", {}),
        "ncf": lambda: (
            "NeuMF",
            {
                "mf_embedding_size": dim,
                "mlp_embedding_size": dim,
                "mlp_hidden_size": params["mlp"],
                "dropout_prob": 0.0,
                "train_batch_size": 2 * params["batch_size"],  # it counts the negatives too
                "eval_batch_size": 16_384,
            },
        ),
        "fism": lambda: ("FISM", {}),
        "nais": lambda: ("NAIS", {"weight_size": params["attention_dim"]}),
        "ngcf": lambda: ("NGCF", {"hidden_size_list": [dim] * params["layers"]}),
        "lightgcn": lambda: ("LightGCN", {"n_layers": params["layers"]}),
        "cdae": lambda: ("CDAE", {}),
        # Its latent size counts the mean and the variance together.
        "multivae": lambda: (
            "MultiVAE",
            {"mlp_hidden_size": [params["hidden_dim"]], "latent_dimension": 2 * dim},
        ),
        "enmf": lambda: ("ENMF", {"eval_batch_size": 65_536}),
    }[name]()
    sizes = {"embedding_size": dim, "train_batch_size": params["batch_size"]}
    return model, {"eval_batch_size": 4_096_000, **sizes, **keys}


@functools.cache
def write_split(folder: Path) -> None:
    (folder / "split").mkdir(exist_ok=True)
    split = np.load(folder / "split.npz")
    for part in PARTS:
        path, header = folder / f"split/split.{part}.inter", "user_id:token\titem_id:token"
        np.savetxt(path, split[part].T, fmt="%d", delimiter="\t", header=header, comments="")


def build(folder: Path, name: str, params: dict[str, Any], gpu: bool) -> tuple[Any, Any, Any]:
    write_split(folder)
    model, keys = settings(name, params)
    if gpu:
        keys["eval_batch_size"] = GPU_EVAL_BATCH
    keys |= {
        "data_path": str(folder),
        "benchmark_filename": list(PARTS),
        "metrics": ["NDCG"],
        "topk": [10],
        "valid_metric": "NDCG@10",
        "use_gpu": gpu,
        "gpu_id": "0" if gpu else "",
        "show_progress": False,
    }
    config = Config(model=model, dataset="split", config_dict=keys)
    init_seed(0, reproducibility=False)
    train, valid, _ = data_preparation(config, create_dataset(config))
    network = get_model(model)(config, train._dataset).to(config["device"])
    return get_trainer(config["MODEL_TYPE"], model)(config, network), train, valid


def whole(trainer: Any, train: Any, valid: Any, repeats: int) -> Figures:
    def epoch(index: int) -> None:
        trainer._train_epoch(train, index)
        trainer._valid_epoch(valid)

    times = [timed(epoch, index)[1] for index in range(1 + repeats)]
    return {"seconds": median(times[1:])}


def briefly(trainer: Any, train: Any, valid: Any, repeats: int) -> Figures:
    """Where an epoch is slow, scale it up from a few batches, with the time to draw them."""
    batches = iter(train)  # which shuffles, a cost that scaling would multiply
    trainer._train_epoch(itertools.islice(batches, 1), 0)
    few = min(FEW_BATCHES, len(train) - 1)
    epoch = timed(trainer._train_epoch, itertools.islice(batches, few), 0)[1] * len(train) / few
    if epoch[0] < SLOW_SECONDS:
        return whole(trainer, train, valid, repeats)
    validation = [timed(trainer._valid_epoch, valid)[1] for _ in range(2)][-1]
    return {
        "seconds": list(epoch + validation),
        "note": f"scaled up from {few} of {len(train)} batches",
    }


def scaled(trainer: Any, train: Any, valid: Any, repeats: int) -> Figures:
    """Time a few batches, and users from across the range of history lengths, and scale up."""
    batches = list(itertools.islice(train, 1 + min(repeats, 2)))
    steps = [timed(trainer._train_epoch, [batch], 0)[1] for batch in batches][1:]
    epoch = np.array(median(steps)) * len(train._dataset) / train.step

    lengths = trainer.model.history_lens[valid.uid_list].cpu().numpy()
    quantiles = (np.arange(SAMPLE_USERS) + 0.5) / SAMPLE_USERS
    sample = np.argsort(lengths)[(quantiles * len(lengths)).astype(int)]
    trainer.model.eval()
    trainer.tot_item_num = valid._dataset.item_num
    with torch.no_grad():
        batch = valid.collate_fn(sample)
        _, ranking = timed(lambda: trainer._full_sort_batch_eval(batch)[1].cpu())
    return {
        "seconds": list(epoch + ranking * len(lengths) / SAMPLE_USERS),
        "note": f"scaled up from {len(steps)} of {len(train)} batches "
        f"and {SAMPLE_USERS} of {len(lengths)} users",
    }


def measure(
    folder: Path,
    name: str,
    params: dict[str, Any],
    repeats: int,
    threads: int,
    gpu: bool = False,
    hurried: bool = False,
) -> Figures:
    torch.set_num_threads(threads)
    way = scaled if name in SCALED else briefly if hurried else whole
    return way(*build(folder, name, params, gpu), repeats)


if __name__ == "__main__":
    restore_removed_names()
    serve(measure)
