"""Numbers and names as the report prints them."""

import math
from collections.abc import Callable

ABSENT = "\N{EN DASH}"


def score(value: float) -> str:
    """Four decimals, or about four digits where the scale is another.

    >>> [score(value) for value in (0.27314, 27.314, 0.0000123)]
    ['0.2731', '27.31', '0.000012']
    """
    if math.isnan(value):
        return ABSENT
    size = abs(value)
    return f"{value:.{2 if size >= 10 else 6 if 0 < size < 0.0001 else 4}f}"


def signed(value: float) -> str:
    return f"+{score(value)}" if value > 0 else score(value + 0.0)


def decimal(value: float, absent: str = ABSENT) -> str:
    # NumPy's floats round halves their own way, which would print one value as two.
    return absent if math.isnan(value) else f"{round(float(value), 2) + 0.0:.2f}"


def percent(share: float, sign: str = "") -> str:
    """Two or three digits of a share.

    >>> percent(0.1234), percent(0.0123), percent(-0.0001), percent(0.02, "+")
    ('12%', '1.2%', '0.0%', '+2.0%')
    """
    if math.isnan(share):
        return ABSENT
    return f"{round(float(share), 3) + 0.0:{sign},.{0 if abs(share) >= 0.0995 else 1}%}"


def density(share: float) -> str:
    return ABSENT if math.isnan(share) else f"{share:.3%}"


def whole(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{value:,.0f}"


def span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def gain(share: float) -> str:
    """The end of an interval keeps its sign, however near to 0 it lies."""
    return f"{share:+.2%}" if 0 < abs(share) < 0.0005 else percent(share, "+")


def interval(low: float, high: float, form: Callable[[float], str] = gain) -> str:
    return ABSENT if math.isnan(low + high) else f"{form(low)} to {form(high)}"


def deviation(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.4f}"


def capital(sentence: str) -> str:
    """Its first word must not be a name, whose case has to stay."""
    return sentence[:1].upper() + sentence[1:]
