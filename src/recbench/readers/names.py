"""The usual names of columns, and what a cell looks like."""

import re
import unicodedata
from collections.abc import Collection, Sequence


def _names(plain: str, nouns: str = "") -> set[str]:
    """Each of the `nouns` may also be an id: user, userid, iduser and so on."""
    shapes = ("{}", "{}id", "{}idx", "{}index", "{}key", "{}no", "{}code", "id{}")
    return {*plain.split(), *(shape.format(noun) for noun in nouns.split() for shape in shapes)}


HISTORY_NAMES = _names("itemidlist")  # beside a column with one item
LIST_NAMES = HISTORY_NAMES | _names(
    "itemlist items itemids recommendations recs prediction predictions"
)
SCALE_NAMES = _names("rating ratings bookrating userrating stars starrating overall score rate")
LABEL_NAMES = _names(
    "label labels target y click clicked isclick isclicked like liked islike isliked recommend "
    "recommended isrecommended votedup thumbsup relevance relevant isrelevant positive ispositive "
    "feedback response converted purchased"
)
QUANTITY_NAMES = _names("quantity qty units quantityordered")
PART_NAMES = _names(
    "split splits splitname datasplit part partition set subset evalset fold xlabel istest istrain"
)
PREDICTED_NAMES = _names(
    "prediction pred preds est estimate yhat ypred probability prob logit predrating "
    "predictedrating ratingpred predscore predictedscore predictionscore"
)
TRUTH_NAMES = _names("rating ratings relevance weight")  # scores only where nothing else is
ALGORITHM_NAMES = _names(
    "models modelname method methods methodname algorithm algorithms algorithmname algo "
    "recommender approach baseline",
    "model",
)
# For each role, tiers of names. The first tier with a match decides, and two in it are ambiguous.
USUAL_NAMES: dict[str, list[set[str]]] = {
    "user": [
        _names("uid custid", "user customer visitor reviewer member client"),
        _names("users", "account person profile player reader listener student buyer")
        | _names("username customername userpseudoid anonymousid fullvisitorid"),
        _names("", "session visit"),
        _names("queryid"),
    ],
    "item": [
        _names("iid asin parentasin isbn sku stockcode", "item movie product business book track")
        | _names("", "song artist article video game anime film news recipe venue app content")
        | _names("", "course"),
        _names("title itemname productname movietitle artistname trackname"),
        LIST_NAMES,
    ],
    "rating": [
        _names("rating ratings bookrating userrating stars starrating overall label"),
        _names("score rate click clicked isclick liked target relevance"),
        LABEL_NAMES,
        _names("weight playcount plays count"),
    ],
    "timestamp": [
        _names("timestamp ts unixtime unixtimestamp unixreviewtime epoch timems timestampms")
        | _names("timestamputc eventtimestamp timestamps"),
        _names("time date datetime createdat eventtime eventdate ratedat tdat reviewtime")
        | _names("reviewdate orderdate purchasedate invoicedate created"),
    ],
    "event": [
        _names("event eventtype eventname action actiontype interaction interactiontype")
        | _names("behavior behaviortype behaviour behaviourtype activity activitytype"),
    ],
    "part": [],  # only the user can say so
    "score": [PREDICTED_NAMES | _names("score scores"), TRUTH_NAMES],
    "rank": [_names("rank ranks ranking position pos")],
    "algorithm": [],
}

# Its first digit is pinned, or a long list that fails to match would take exponential time.
_ID = r"""['"]?(?:[^\W\d]|-)*\d[\w-]*['"]?"""
ID_LIST = rf"""['"]?\[?\s*({_ID}([\s,;|]+{_ID})*)?\s*\]?['"]?"""  # such as 7 12, or ['a7', 'a12']
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-")
BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
LABELS = BOOLEANS | {"1": "1", "1.0": "1", "0": "0", "0.0": "0", "-1": "-1", "-1.0": "-1"}
for _yes, _no in ("tf", "yn", ("like", "dislike"), ("up", "down"), ("positive", "negative")):
    LABELS |= {_yes: "1", _no: "0"}
# As a cell or as a flag's name, these mark a row that shows no interest.
NEGATIVE_WORDS = _names(
    "dislike disliked isdisliked hate hated thumbsdown thumbdown down downvote downvoted negative "
    "notinterested skip skipped isskipped isskip cancel cancelled canceled iscancelled iscanceled "
    "return returned isreturn isreturned refund refunded isrefunded rejected dismissed"
)
EVENT_WORDS = _names(
    "impression impressions view viewed pageview pv viewitem click clicked clicks cart carts "
    "addtocart removefromcart fav favorite wishlist buy purchase purchased order orders "
    "transaction play skip share"
)
PART_WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PART_WORDS |= dict.fromkeys(("valid", "validation", "validate", "val", "vali", "dev"), "valid")
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2(\d{4}|\d\d?)|(\w{3},? )?(\d\d?[- ][a-z]{3,9}[- ]\d{2,4}"
    r"|[a-z]{3,9} \d\d?,? \d{4}))([T ,].*)?",
    re.IGNORECASE,
)


def plain_name(name: str) -> str:
    """A column's name without case, punctuation, a unit, or RecBole's type.

    >>> [plain_name(name) for name in ("User-ID", "item_id:token", " Time (UTC)")]
    ['userid', 'itemid', 'time']
    """
    name = unicodedata.normalize("NFKC", name).strip()
    name = re.sub(r":(token|float)(_seq)?$|(?<=.)[(\[][^()\[\]]*[)\]]$", "", name)
    return "".join(letter for letter in name.casefold() if letter.isalnum())


def header_strength(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many roles have a usual name in this row, plus how many `wanted` names it has."""
    names = {plain_name(cell) or cell.strip() for cell in row if len(cell) < 200}
    found = sum(any(tier & names for tier in tiers) for tiers in USUAL_NAMES.values())
    found += sum((plain_name(name) or name) in names for name in wanted)
    return 0 if found < 2 and any(map(is_value, row)) else found


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None and not is_date(cell)


def is_time(cell: str) -> bool:
    """A date, or a number as large as Unix times have been since 1973."""
    large = re.fullmatch(r"[1-9](\d{8,}.*|.*[eE]\+?0?(8|9|1\d))", cell)
    return is_date(cell) or (is_number(cell) and large is not None)


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, which a column's name is not."""
    return is_number(cell) or is_date(cell)
