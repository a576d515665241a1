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
from recbench.report.render.terminal import print_summary
from tests.consistency.synthetic import analyse, board, run, sweep
from tests.report.names import ODD_NAMES

SPLITS = ["ro_rs", "ro_ls", "to_rs", "to_ls"]


def summary(report, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_summary(report, Path("out"), console)
    return console.file.getvalue()


def words(text):
    return [line.split() for line in text.splitlines()]


def test_three_models_on_two_data_sets_take_about_20_lines_with_every_warning():
    generator = np.random.default_rng(0)
    levels = {"ease": 0.3, "ials": 0.2, "pop": 0.1}
    fits = {"ials": {"converged": False, "tuning": "transferred"}}
    records = [
        run(model, seed=seed, users=generator.normal(level, 0.05, 66), data=data, extra=extra)
        for data in ("ml100k", "lastfm")
        for model, level in levels.items()
        for extra in [{"counts/test_users": 66, "fit": fits.get(model, {})}]
        for seed in range(3)
    ]
    text = summary(compose(analysis := analyse(records)), 100)
    assert len(text.splitlines()) <= 20
    lines, own = words(text), [r.result["metrics"]["ndcg@10"] for r in records[:3]]
    assert ["model", "Last.FM", "ML-100K"] in lines and ["users", "tested", "66", "66"] in lines
    assert f"{np.mean(own):.4f} \N{PLUS-MINUS SIGN} {np.std(own, ddof=1):.4f}*" in text
    assert "Does EASE beat iALS? Yes" in text
    assert len(analysis.warnings) == 2
    assert all(warning in " ".join(text.split()) for warning in analysis.warnings)


@pytest.mark.parametrize(
    ("models", "axes", "focus"),
    [
        (16, {"split": [*SPLITS, "gt_rs"]}, None),
        (9, {"sampling": ["full", *(f"uni{n}00" for n in range(1, 9))]}, None),
        (12, {"split": SPLITS, "filter": ["none", "core5", "core10"]}, "lightgcn0"),
        (25, {"split": SPLITS[:2]}, None),
    ],
)
def test_a_large_sweep_fits_one_screen(models, axes, focus):
    generator = np.random.default_rng(0)
    names = [f"lightgcn{number}" for number in range(models)]
    records = sweep(lambda *_: generator.random(), names, users=20, **axes)
    report = compose(analyse(records, focus=focus))
    for width in (80, 100):
        lines = summary(report, width).splitlines()
        assert len(lines) <= 32
        assert not any("\N{HORIZONTAL ELLIPSIS}" in line for line in lines)


def test_odd_names_stay_text(odd_report):
    every_name = compose(analyse(board({name: place for place, name in enumerate(ODD_NAMES)})))
    text = summary(odd_report, 100) + summary(every_name, 100)
    assert "\x1b" not in text
    assert all(name.replace("\x1b", r"\x1b") in text for name in ODD_NAMES)


def test_no_line_is_padded(odd_report):
    assert [line for line in summary(odd_report).splitlines() if line.endswith(" ")] == []


@pytest.mark.parametrize("width", [60, 80, 100])
def test_a_narrow_screen_never_breaks_a_number(width, tmp_path):
    table = Path(__file__).parents[2] / "multirun/splitting/results.csv"
    analysis = Analysis(select(read_sources([table]), ["data=ml100k"]))
    console = Console(file=io.StringIO(), width=width)
    print_summary(compose(analysis), tmp_path, console)
    numbers = re.findall(r"\b0\.\d*", console.file.getvalue().partition("\n\n- ")[0])
    assert len(numbers) >= 16 and {len(number) for number in numbers} == {6}
