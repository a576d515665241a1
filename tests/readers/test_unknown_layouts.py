"""Known rows, wrapped in layouts that the readers were not written for.

The answer is those rows or a refusal. The layouts are drawn from a fixed seed.
"""

import csv
import io
import json
import random

import pytest

from recbench.data.log_checks import check_log
from recbench.errors import RecbenchError
from recbench.readers.logs import read_log
from tests.data.configs import data_settings

PREAMBLES = [
    "# exported on 2024-01-31\n",
    "% sym unweighted\n% 12 5 9\n",
    "// one line for each user\n",
    "version{gap}2\n",
    "Exported by{gap}admin\nRows{gap}{rows}\n",
    "{users}{gap}{items}\n",
    "{users}{gap}{items}{gap}{rows}\n",
    "@relation clicks\n@data\n",
    "[interactions]\n",
    "users={users}{gap}items={items}\n",
    "<rows>\n",
]
FOOTERS = ["({rows} rows)\n", "Total{gap}{rows}\n", "# end\n", "</rows>\n", "END{gap}END\n"]
NOTES = [
    "{}:0.9",
    "{}:5",
    "{}|4",
    "{}=1",
    "{} (4 stars)",
    "{}(5)",
    "{} # seen",
    "{}@1700000000",
    "({}, 5)",
    "[{}]",
    "<{}>",
    "tensor({})",
    "b'{}'",
    "'{}'",
    "item={}",
    "{{'id': {}}}",
    "{};",
    "{} liked",
    "{}/5",
]
CONTAINERS = [
    " ".join,
    ",".join,
    "|".join,
    "/".join,
    "::".join,
    lambda items: f"[{', '.join(items)}]",
    lambda items: f"({', '.join(items)})",
    lambda items: f"{{{','.join(items)}}}",
    lambda items: f"c({', '.join(items)})",
    lambda items: f"array([{', '.join(items)}])",
    lambda items: f"[[{', '.join(items[:1])}], [{', '.join(items[1:])}]]",
    lambda items: f"[{' '.join(items)}]",
    " -> ".join,
]


def known_lists(draw):
    prefix, lengths = draw.choice(["", "", "N"]), draw.choice([(2, 6), (3, 3), (2, 2), (3, 9)])
    catalogue = [f"{prefix}{item}" for item in range(20, 40)]
    users = range(101, 101 + draw.randint(5, 9))
    return {str(user): draw.sample(catalogue, draw.randint(*lengths)) for user in users}


def as_text(draw, lists, unknown):
    """`unknown` says which of the four kinds of wrapping to apply."""
    note = draw.choice(NOTES) if "notes" in unknown else "{}"
    noted = {user: [note.format(item) for item in items] for user, items in lists.items()}
    rows = [[user, item] for user, items in noted.items() for item in items]
    gap, text = draw.choice(",\t; "), io.StringIO()
    items = {item for own in lists.values() for item in own}
    sizes = {"gap": gap, "users": len(lists), "items": len(items), "rows": len(rows)}
    if "containers" in unknown:
        pack = draw.choice(CONTAINERS)
        rows = [[user, pack(items)] for user, items in noted.items()]
    if not unknown & {"preamble", "footer"} and draw.random() < 0.25:
        return "".join(json.dumps({"user": user, "item": item}) + "\n" for user, item in rows)
    text.write(draw.choice(PREAMBLES).format(**sizes) if "preamble" in unknown else "")
    rows[:0] = draw.choice([[], [["user_id", "item_id"]]])
    if draw.random() < 0.5:
        csv.writer(text, delimiter=gap, lineterminator="\n").writerows(rows)
    else:
        text.writelines(gap.join(row) + "\n" for row in rows)
    return text.getvalue() + (draw.choice(FOOTERS).format(**sizes) if "footer" in unknown else "")


def outcome(path, seed, unknown):
    """The text, its rows, and what was read: rows, or None for a refusal."""
    draw = random.Random(seed)
    lists = known_lists(draw)
    path.write_text(text := as_text(draw, lists, set(unknown.split())))
    rows, data = [(user, item) for user, items in lists.items() for item in items], data_settings()
    try:
        check_log(log := read_log(path, data), data)
    except RecbenchError:
        return text, rows, None
    found = zip(log.users.text().to_pylist(), log.items.text().to_pylist(), strict=True)
    return text, rows, list(found)


KINDS = ["preamble", "footer", "notes", "containers", "notes containers", "preamble containers"]


@pytest.mark.parametrize("unknown", KINDS)
def test_the_answer_is_the_rows_or_a_refusal(tmp_path, unknown):
    for seed in range(50):
        text, rows, found = outcome(tmp_path / "log", seed, unknown)
        assert found in (rows, None), text


def test_with_no_wrapping_the_rows_are_read(tmp_path):
    for seed in range(40):
        text, rows, found = outcome(tmp_path / "log", seed, "")
        assert found == rows, text


def test_a_sentence_above_lists_is_no_user(tmp_path):
    lists = "".join(f"{u} {' '.join(map(str, range(20, 22 + u % 5)))}\n" for u in range(101, 108))
    (path := tmp_path / "log").write_text("Exported by admin\n" + lists)
    with pytest.raises(RecbenchError, match=r"a title or a summary.*data\.skip_rows=1"):
        read_log(path, data_settings())
    assert len(read_log(path, data_settings(skip_rows=1))) == len(lists.split()) - 7


@pytest.mark.parametrize("gap", "| ")
def test_a_rating_after_each_item_of_a_list_is_no_item(tmp_path, gap):
    lists = {
        u: [f"{20 + u % 7 + n}{gap}{1 + (u + n) % 5}" for n in range(2 + u % 3)] for u in range(9)
    }
    lines = [f"{101 + user}\t{gap.join(own)}\n" for user, own in lists.items()]
    (path := tmp_path / "log").write_text("".join(lines))
    with pytest.raises(RecbenchError, match=r"a rating after an item.*data\.ids=as_written"):
        read_log(path, data_settings(format="list_cells"))
    assert len(read_log(path, data_settings(format="list_cells", ids="as_written"))) == 2 * 27
