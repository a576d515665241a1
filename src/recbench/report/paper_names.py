"""Names as papers print them. One that recbench does not know stays as it is."""

from recbench.consistency.names import known_metric, split_loss

_MODELS = "Pop ItemKNN BPRMF NCF FISM NAIS NGCF LightGCN CDAE MultiVAE ENMF EASE iALS RP3beta "
_MODELS += "Random SASRec GRU4Rec XSimGCL"
_NAMES = {name.lower(): name for name in _MODELS.split()} | {"svdpp": "SVD++", "gfcf": "GF-CF"}
_DATA = {
    **{f"ml{size}": f"ML-{size.upper()}" for size in ("100k", "1m", "10m", "20m")},
    **{
        f"amazon_{name}": f"Amazon {name.title()}"
        for name in ("toys", "games", "movies", "electronics")
    },
    **{name: name.title() for name in ("yelp", "yelp2018", "netflix", "gowalla")},
    "amazon_toys_5core": "Amazon Toys (5-core)",
    "amazon_book": "Amazon-Book",
    "lastfm": "Last.FM",
    "demo": "Demo (synthetic)",
}
_ACRONYMS = ("ndcg", "mrr", "map", "auc", "gauc")
LOSSES = {"bpr": "BPR", "bce": "BCE", "softmax": "softmax"}


def model_name(model: str) -> str:
    """
    >>> [model_name(name) for name in ("itemknn", "sasrec_bce", "ease[reg=5]", "my_bce")]
    ['ItemKNN', 'SASRec (BCE)', 'EASE[reg=5]', 'my_bce']
    """
    name, bracket, variant = model.partition("[")
    base, loss = split_loss(name)
    if base not in _NAMES:
        return model
    return _NAMES[base] + (f" ({LOSSES[loss]})" if loss else "") + bracket + variant


def data_name(label: str) -> str:
    name, bracket, variant = label.partition("[")
    return _DATA.get(name, name) + bracket + variant


def metric_name(metric: str) -> str:
    if known_metric(metric) != metric:
        return metric
    return metric.upper() if metric.partition("@")[0] in _ACRONYMS else metric.capitalize()
