"""Awkward cells come back as they were written, and damage is noticed."""

import csv
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from recbench.errors import RecbenchError
from recbench.readers import stream
from recbench.readers.logs import read_log
from tests.data.configs import data_settings
from tests.data.logs import read_rows, write_rows
from tests.readers.test_formats import WAYS


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "log"


@pytest.mark.parametrize("way", ["gzip", "bzip2", "xz", "zip", "xlsx"])
def test_a_damaged_archive_never_gives_other_rows(path, way):
    path.write_bytes(content := WAYS[way]())
    rows = read_rows(path)

    @settings(max_examples=12)
    @given(st.integers(10, len(content)), st.binary(max_size=3), st.booleans())
    def damage(at, noise, cut):
        path.write_bytes(content[:at] + noise + (b"" if cut else content[at + len(noise) :]))
        with suppress(RecbenchError):
            assert read_rows(path) == rows

    damage()


ids = st.text('ab7 ,;\t"\\|:é', min_size=1, max_size=4).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(ids, st.text('a,"\n\\ ', max_size=6), ids), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 60),
)
def test_what_the_csv_module_writes_is_read_back(path, rows, delimiter, quoting, block):
    write_rows(path, rows, ["user", "text", "item"], delimiter=delimiter, quoting=quoting)
    with patch.object(stream, "BLOCK", block):
        assert read_rows(path, ids="as_written") == [(user, item) for user, _, item in rows]


@given(
    st.lists(st.tuples(ids, st.text('a:"\n\t ', max_size=6), ids), min_size=1, max_size=8),
    st.sampled_from([("::", "::"), ("é", "é"), ("space", " "), ("space", " \t ")]),
    st.integers(1, 60),
)
@example([("a::b", "", "a  b")], ("::", "::"), 60)
@example([("a::b", "", "a  b")], ("space", " "), 60)
def test_quoted_cells_keep_the_separators_that_they_hold(path, rows, separator, block):
    name, gap = separator
    lines = [["user", "text", "item"]]
    lines += [['"' + cell.replace('"', '""') + '"' for cell in row] for row in rows]
    path.write_text("".join(gap.join(cells) + "\n" for cells in lines), encoding="utf-8")
    with patch.object(stream, "BLOCK", block):
        assert read_rows(path, separator=name, ids="as_written") == [
            (user, item) for user, _, item in rows
        ]


@given(st.lists(st.decimals(-(10**10), 10**10, places=7), min_size=1, max_size=5), st.booleans())
def test_decimal_times_are_exact(path, times, scientific):
    cells = [f"{time:e}" if scientific else f"{time:f}" for time in times]
    read = read_log(write_rows(path, [(1, 2, cell) for cell in cells]), data_settings()).times
    assert [Fraction(tick, read.scale) for tick in read.ticks.tolist()] == [
        Fraction(Decimal(cell)) for cell in cells
    ]
