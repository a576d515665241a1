"""Text as vectors: TF-IDF and a truncated SVD, or a sentence-transformers model."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recbench.digests import files_digest, hashed
from recbench.errors import RecbenchError
from recbench.exit_status import describe
from recbench.files import atomic
from recbench.progress import tracked

_AT_ONCE = 256


def by_tf_idf(texts: Sequence[str], dim: int) -> NDArray[np.float32]:
    # Slow to import.
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        weights = TfidfVectorizer(dtype=np.float32).fit_transform(texts)
    except ValueError:
        raise RecbenchError("data.features.text has no words. Name another column.") from None
    if weights.shape[1] <= dim:
        return np.asarray(weights.toarray())
    return np.asarray(TruncatedSVD(dim, random_state=0).fit_transform(weights), np.float32)


def encoder_identity(encoder: str) -> str:
    """A folder is known by its files."""
    if not (folder := Path(encoder).expanduser()).is_dir():
        return encoder
    return files_digest(sorted(file for file in folder.rglob("*") if file.is_file()))


def by_encoder(texts: Sequence[str], encoder: str, cache_dir: Path | None) -> NDArray[np.float32]:
    """An item with no text gets zeros."""
    distinct = sorted(set(texts) - {""})
    if not distinct:
        raise RecbenchError("data.features.text has no words. Name another column.")
    key = hashed([encoder_identity(encoder), distinct])
    file, vectors = cache_dir and cache_dir / "data" / f"{key}.npz", None
    if file:
        with suppress(Exception), np.load(file) as stored:  # it is absent or damaged
            vectors = stored["vectors"]
    if vectors is None:
        vectors = _encoded(distinct, encoder)
        if file:
            with suppress(OSError), atomic(file) as scratch, scratch.open("wb") as stream:
                np.savez(stream, vectors=vectors)
    rows = {text: row for row, text in enumerate(distinct)}
    padded = np.concatenate([vectors, np.zeros_like(vectors[:1])])
    return padded[[rows.get(text, -1) for text in texts]]


def _encoded(texts: list[str], encoder: str) -> NDArray[np.float32]:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise RecbenchError(
            "data.features.encoder needs sentence-transformers. Install it with: pip install "
            "sentence-transformers"
        ) from None
    folder = Path(encoder).expanduser()
    try:
        model = SentenceTransformer(str(folder) if folder.is_dir() else encoder)
    except Exception as error:  # of the hub, the network or the folder
        raise RecbenchError(
            f"data.features.encoder={encoder} cannot be loaded. Give the name of a "
            f"sentence-transformers model, or its folder. {describe(error).splitlines()[0]}"
        ) from error
    starts = range(0, len(texts), _AT_ONCE)
    pieces = [
        model.encode(texts[start : start + _AT_ONCE], show_progress_bar=False)
        for start in tracked(starts, "encoding text", len(starts))
    ]
    return np.concatenate(pieces).astype(np.float32)
