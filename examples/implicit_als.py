"""Train ALS from the `implicit` library on an exported split, and write each user's top 50.

python examples/implicit_als.py EXPORTED_FOLDER recs.tsv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

folder, out = map(Path, sys.argv[1:])
train, valid = (
    pd.read_csv(folder / f"{part}.tsv", sep="\t", dtype=str, keep_default_na=False)
    for part in ("train", "valid")
)
seen = pd.concat([train, valid])
users, items = pd.Index(seen["user"].unique()), pd.Index(seen["item"].unique())


def matrix(rows: pd.DataFrame) -> csr_matrix:
    cells = users.get_indexer(rows["user"]), items.get_indexer(rows["item"])
    return csr_matrix((np.ones(len(rows)), cells), shape=(len(users), len(items)))


with threadpool_limits(1, "blas"):  # implicit brings its own threads
    model = AlternatingLeastSquares(factors=32, regularization=10, random_state=0)
    model.fit(matrix(train), show_progress=False)
    top, scores = model.recommend(np.arange(len(users)), matrix(seen), N=50)

lists = {"user": users.repeat(top.shape[1]), "item": items[top.ravel()], "score": scores.ravel()}
pd.DataFrame(lists).to_csv(out, sep="\t", index=False)
