"""Long steps say how long they have left. The clock here is a made-up one."""

import io
import itertools
from types import SimpleNamespace

import pytest
from rich.console import Console

from recbench import progress
from recbench.data.settings import Reading
from recbench.execution.progress import Messages, showing_steps
from recbench.progress import Step, listening, tracked
from recbench.readers import stream
from tests.evaluation.cases import blocks_of
from tests.models import cases


@pytest.fixture
def steps(monkeypatch):
    """What is reported while every look at the clock finds it ten seconds later."""
    clock = SimpleNamespace(monotonic=itertools.count(step=10).__next__)
    for module in ("progress", "models.ease"):
        monkeypatch.setattr(f"recbench.{module}.time", clock)
    with listening((heard := []).append):
        yield heard


def test_the_time_left_follows_the_pace_so_far(steps):
    assert list(tracked("abcd", "work", 4)) == list("abcd")
    assert steps == [Step("work", 0.25, 30), Step("work", 0.5, 20), Step("work", 0.75, 10)]


def test_a_short_step_is_not_reported(steps, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 100)
    list(tracked("abcd", "work", 4))
    assert steps == []


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("ease", {"counting common users", "inverting the Gram matrix"}),
        ("itemknn", {"counting common users"}),
        ("ials", {"alternating least squares"}),
        ("nais", {"within epoch 1", "scoring item pairs"}),
    ],
)
def test_every_long_step_of_a_fit_reports(name, texts, steps, monkeypatch):
    monkeypatch.setattr("recbench.models.ease._TRIAL_ITEMS", 20)
    with blocks_of(3):
        cases.fitted(cases.small(name), cases.ragged(), max_epochs=1)
    assert {step.text for step in steps} == {*texts, "ranking"}


def test_reading_reports_its_share_of_the_file(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 10**5)
    (tmp_path / "log.csv").write_text("user,item\n" * 10**5)
    list(stream.text_blocks(tmp_path / "log.csv", Reading()))
    shares = [step.share for step in steps]
    assert shares == pytest.approx([tenth / 10 for tenth in range(1, 10)], abs=0.02)


def test_without_a_terminal_the_time_left_is_a_plain_line():
    output = io.StringIO()
    with showing_steps(Messages(Console(file=output)), "clicks"):
        assert output.getvalue() == ""
        progress.report(Step("reading", 0.5, 94.9))
    assert output.getvalue().startswith("  clicks: reading: about 0:01:")
