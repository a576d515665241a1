"""The arithmetic of a model's YAML file, by which a default or a range follows the data."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from recbench.errors import RecbenchError

AUTO = "auto"
_LONGEST = 200  # characters
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {"min": min, "max": max, "round": round}


class Sizes(NamedTuple):
    """Of a train part. Users and items that have no row there do not count."""

    users: int
    items: int
    rows: int


@lru_cache(maxsize=1024)  # each of a sweep's thousands of jobs checks its formulas
def work_out(formula: str, sizes: Sizes) -> float:
    """A whole number if `round` encloses the formula. A bound that it names is kept exactly.

    >>> work_out("round(max(256, rows / 16))", Sizes(users=943, items=1203, rows=66217))
    4100
    >>> work_out("round(max(256, rows / 16))", Sizes(users=10, items=10, rows=50))
    256
    """
    value, whole = value_of(formula, sizes._asdict()), formula.startswith("round(")
    if whole and f"{value:g}" in re.findall(r"\d+", formula):
        return round(value)
    return rounded(value, whole)


@lru_cache(maxsize=1024, typed=True)
def relative_to(auto: float, formula: str) -> float:
    """A value of a range, from the number that `auto` came to.

    >>> relative_to(0.2, "auto / 3"), relative_to(50, "auto / 3")
    (0.067, 17)
    """
    value = rounded(value_of(formula, {AUTO: auto}), whole=isinstance(auto, int))
    return max(1, value) if isinstance(auto, int) and auto > 0 else value


def rounded(value: float, whole: bool = False) -> float:
    """Two digits are as fine as validation can tell apart, and can be typed."""
    short = float(f"{value:.2g}")
    return round(short) if whole else short


def value_of(formula: str, names: Mapping[str, float]) -> float:
    def of(node: Any) -> float:
        match node:
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name(name):
                return float(names[name])
            case ast.UnaryOp(ast.USub(), operand):
                return -of(operand)
            case ast.BinOp(left, operation, right):
                return _OPERATORS[type(operation)](of(left), of(right))
            case ast.Call(ast.Name(name), arguments, []):
                return _FUNCTIONS[name](*map(of, arguments))
        raise TypeError

    try:
        if len(formula) <= _LONGEST and math.isfinite(
            value := of(ast.parse(formula, mode="eval").body)
        ):
            return value
    except (SyntaxError, KeyError, TypeError, ValueError, ArithmeticError):
        pass
    raise RecbenchError(
        f"The formula `{formula[:_LONGEST]}` gives no number. It may have up to {_LONGEST} "
        f"characters, with numbers, {', '.join(names)}, + - * / **, min, max and round."
    )
