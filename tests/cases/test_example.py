"""The manual's diagrams of Ann and Bob are what the code does."""

import pytest

from tests.data.configs import split_settings
from tests.data.logs import split_rows
from tests.docs.pages import ROOT

DAYS = {"Ann": [1, 2, 3, 4, 5, 7, 9, 11, 13, 15], "Bob": [6, 8, 10, 12, 14, 16, 17, 18, 19, 20]}
ROWS = [(user, str(day), day) for user, days in DAYS.items() for day in days]
BASKET = [*ROWS[:-1], ("Bob", "20", 19)]
REPEAT = [*ROWS[:-1], ("Bob", "6", 20)]


def drawn(split, day_of):
    """A line for each test case of Bob's, or of whoever is tested."""
    cases, lines = split.test_cases, []
    for row, user in enumerate(split.user_ids[cases.users]):
        marks = dict.fromkeys(DAYS[user], "-")
        marks |= {int(item): "h" for item in split.item_ids[cases.histories()[row]]}
        marks |= {day_of(item): "T" for item in split.item_ids[cases.targets[row]]}
        lines.append(" ".join(marks.get(day, ".") for day in range(1, 21)) + f"  {user}")
    return lines


@pytest.mark.parametrize(
    ("label", "name", "keys", "rows"),
    [
        ("heldout_users", "heldout_users", {}, ROWS),
        *((one, "gt_rs", {"target": one}, ROWS) for one in ("all", "last", "first", "successive")),
        ("new_users", "gt_rs", {"target": "last", "new_users": True, "valid_from": 6}, ROWS),
        ("repeats=first", "to_ls", {}, REPEAT),
        ("repeats=keep", "to_ls", {}, REPEAT),
        ("ties=together", "to_ls", {"ties": "together"}, BASKET),
    ],
)
def test_a_diagram(label, name, keys, rows):
    repeats = "keep" if label == "repeats=keep" else "first"
    split = split_rows(rows, split_settings(name, **keys), repeats=repeats)
    lines = drawn(split, lambda item: 20 if (item, rows) == ("6", REPEAT) else int(item))
    lines = [line for line in lines if line.endswith("Bob")] or lines
    expected = f"{label:<16}" + f"\n{'':16}".join(lines)
    assert expected in (ROOT / "docs/histories.md").read_text(encoding="utf-8"), expected
