"""Lists, counts and users' text, as a sentence has them."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 4, separator: str = ", ") -> str:
    """Join names for a sentence, counting those past the first few.

    >>> listed(["a", "b"]), listed(list("abcdef"), most=2)
    ('a and b', 'a, b and 4 more')
    """
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [separator.join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    r"""Spell out control characters, which a terminal would obey and an SVG file cannot hold.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
