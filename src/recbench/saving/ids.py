"""Ids as people type them."""

import unicodedata
from collections.abc import Container

from recbench.runs.csv_text import unguard


def known_id(given: object, known: Container[str]) -> str:
    """An id may come from a CSV file of recbench's, with an apostrophe in front."""
    text = unicodedata.normalize("NFC", str(given).strip())
    return text if text in known else unguard(text)
