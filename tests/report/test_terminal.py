import io
import re
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.selection import select
from recbench.consistency.load.sources import read_sources
from recbench.report.document import compose
from recbench.report.render.terminal import LINES, print_summary
from tests.consistency.synthetic import analyse, board, sweep
from tests.report.names import ODD_NAMES

SPLITS = ["ro_rs", "ro_ls", "to_rs", "to_ls"]


def summary(report, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_summary(report, Path("out"), console)
    return console.file.getvalue()


def words(text):
    return [line.split() for line in text.splitlines()]


def test_a_small_sweep_shows_every_leaderboard_and_its_agreement():
    records = board([0.4, 0.3, 0.2, 0.1], split="ro_rs") + board([0.3, 0.4, 0.1, 0.1])
    lines = words(summary(compose(analyse(records))))
    assert ["model", "ro_rs", "to_rs"] in lines
    assert ["m0", "1.", "0.4000", "2.", "0.3000"] in lines
    assert ["m3", "4.", "0.1000", "=3.", "0.1000"] in lines
    assert ["ro_rs", "to_rs", "0.74", "0.00", "0.83", "not", "measured"] in lines
    assert ["one", "other", "SRC", "chance", "0.25", "chance", "0.75", "floor"] in lines


def test_an_undefined_src_is_shown_so():
    records = board([0.1, 0.1], split="ro_rs") + board([0.3, 0.4])
    assert "undefined" in summary(compose(analyse(records)))


@pytest.mark.parametrize(
    ("models", "axes", "focus"),
    [
        (16, {"split": [*SPLITS, "gt_rs"]}, None),
        (9, {"sampling": ["full", *(f"uni{n}00" for n in range(1, 9))]}, None),
        (12, {"split": SPLITS, "filter": ["none", "core5", "core10"]}, "lightgcn0"),
        (25, {"split": SPLITS[:2]}, None),
    ],
)
def test_the_summary_fits_one_screen(models, axes, focus):
    generator = np.random.default_rng(0)
    names = [f"lightgcn{number}" for number in range(models)]
    records = sweep(lambda *_: generator.random(), names, users=20, **axes)
    report = compose(analyse(records, focus=focus))
    for width in (80, 100):
        lines = summary(report, width).splitlines()
        assert len(lines) <= LINES
        assert not any("\N{HORIZONTAL ELLIPSIS}" in line for line in lines)
        assert any("SRC" in line for line in lines)


def test_odd_names_stay_text(odd_report):
    every_name = compose(analyse(board({name: place for place, name in enumerate(ODD_NAMES)})))
    text = summary(odd_report, 100) + summary(every_name, 100)
    assert "\x1b" not in text
    assert all(name.replace("\x1b", r"\x1b") in text for name in ODD_NAMES)


def test_no_line_is_padded(odd_report):
    assert [line for line in summary(odd_report).splitlines() if line.endswith(" ")] == []


def test_one_protocols_board_has_a_plain_title():
    records = board([{"ndcg@10": 0.2, "gauc": 0.8}, {"ndcg@10": 0.1, "gauc": 0.7}])
    assert "Scores by metric, data=synthetic" in summary(compose(analyse(records))).splitlines()


@pytest.mark.parametrize("width", [60, 80, 100])
def test_a_narrow_screen_never_breaks_a_number(width, tmp_path):
    table = Path(__file__).parents[2] / "multirun/splitting/results.csv"
    analysis = Analysis(select(read_sources([table]), ["data=ml100k"]))
    console = Console(file=io.StringIO(), width=width)
    print_summary(compose(analysis), tmp_path, console)
    agreement = console.file.getvalue().partition("Agreement by")[2].partition("\n\n")[0]
    numbers = re.findall(r"\d\.\d*", agreement)
    assert len(numbers) >= 30 and {len(number) for number in numbers} == {4}
