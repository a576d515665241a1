"""What a run tells its user. The text is for people, and code reads the code and the level."""

from typing import Literal, NamedTuple


class Note(NamedTuple):
    """
    >>> print(Note.warning("not_cached", "the disk is full."))
    Warning: the disk is full.
    """

    code: str  # the same for every note of its kind, whatever its wording
    text: str
    level: Literal["info", "warning"] = "info"

    @classmethod
    def warning(cls, code: str, text: str) -> "Note":
        return cls(code, text, "warning")

    @property
    def is_warning(self) -> bool:
        return self.level == "warning"

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.is_warning else self.text
