"""The names that papers and other tools have for recbench's metrics."""

import re

_NAMES = {"hr": "hit", "hits": "hit", "hitrate": "hit", "hitratio": "hit", "reciprank": "mrr"}
_SHORT = {"h": "hit", "n": "ndcg", "p": "precision", "prec": "precision"}
_SHORT |= {"r": "recall", "rec": "recall"}
_NAME_AND_CUTOFF = re.compile(r"(f1|[a-z_-]+?)(?:(@|[_-]?(?:at|cut)?[_-]?|\()(\d{1,9})\)?)?")


def respelled(name: str) -> str:
    """In lower case, with recbench's name for the metric and an @ before its cutoff.

    A letter stands for a metric only before an @, since N and R2 mean other things.

    >>> [respelled(name) for name in ("HitRate@20", "N @ 10", "ndcg_cut_5", "Recall(5) (%)", "R2")]
    ['hit@20', 'ndcg@10', 'ndcg@5', 'recall@5', 'r@2']
    """
    plain = re.sub(r"\s|[(\[]?[%↑↓][)\]]?", "", name.lower())
    if not (found := _NAME_AND_CUTOFF.fullmatch(plain)):
        return plain
    names = _NAMES | _SHORT if found[2] == "@" else _NAMES
    own = names.get(re.sub(r"[_-]", "", found[1]), found[1])
    return f"{own}@{int(found[3])}" if found[3] else own
