"""The report on one screen."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.leaderboards import MAX_COLUMNS
from recbench.phrases import printable
from recbench.report.boards import board_table, mean_ranks_table
from recbench.report.document import PAGE, Report
from recbench.report.findings import claim_findings, scope, title
from recbench.report.section import Finding
from recbench.report.table import CLEAR, READ_MORE, SHORT, Cell, Table
from recbench.report.text import whole
from recbench.report.words import MOST_NAMED, lead_name, sentences

LINES = 22  # a leaderboard, the headlines and the warnings show even beyond this
_WIDTH = 100
_MOST_MODELS = 12
_BOARD_LINES = 16
_MARKS = {
    CLEAR: "beats every other model",
    SHORT: "fewer replicates",
    READ_MORE: "read the validation items, so not tested against the others",
}
_ASKED = ("head-to-head", "across", "settled", "published")
_IN_FULL = ("across", "settled", "published", "groups")


def print_summary(report: Report, out: Path, console: Console) -> None:
    analysis = report.analysis
    options = console.options.update_width(min(console.width, _WIDTH))

    def height(*parts: RenderableType) -> int:
        return len(console.render_lines(Group(*parts), options))

    head = Text.assemble(
        (printable(f"{title(analysis)}:"), "bold"), f" {printable(scope(analysis))}"
    )
    body: list[RenderableType] = [Text(), head]
    tail = [Text(f"Warning: {printable(warning)}", "yellow") for warning in analysis.warnings]
    if analysis.lead:
        body += [*_leaderboard(analysis, console, options.max_width), Text()]
        # Of the groups, only those in which the reader's model loses.
        findings = [
            replace(finding, text="") if finding.section == "groups" else finding
            for finding in report.findings
            if finding.section != "groups" or (analysis.focus and finding.points)
        ]
        if findings and not any(finding.section in _ASKED for finding in findings):
            findings[1:1] = (
                claim_findings(analysis, analysis.opening) if len(analysis.order) > 2 else []
            )
        # The headlines come first, and then as much of the rest as there is room for.
        shown = [_finding(finding, finding.section in _IN_FULL) for finding in findings]
        for at, finding in enumerate(findings):
            longer = [*shown[:at], _finding(finding, True), *shown[at + 1 :]]
            is_answer = finding.section in _ASKED and at < max(len(analysis.claims[:MOST_NAMED]), 1)
            is_shown = finding.section == "main-table" and len(analysis.conditions) <= MOST_NAMED
            if is_answer or (not is_shown and height(*body, *longer, *tail) < LINES - 2):
                shown = longer
        body += shown
    for segments in console.render_lines(Group(*body, *tail), options, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()  # rich pads every cell, which shows in a file or a pipe
        console.print(line, soft_wrap=True)
    console.print(Text(f"Report: {printable(str(out / PAGE))}", "bold"), soft_wrap=True)


def _leaderboard(analysis: Analysis, console: Console, width: int) -> list[RenderableType]:
    """Under every protocol if they fit, or else under one for each data set, or else mean ranks."""
    references, conditions = analysis.references, analysis.conditions
    if len(references) > MAX_COLUMNS:
        return _draw(_top_rows(mean_ranks_table(analysis)))
    conditions = analysis.main_conditions[0] if len(conditions) == 1 else conditions
    choices = [(conditions, True), (conditions, False)] if len(conditions) <= MAX_COLUMNS else []
    for shown, deviations in [*choices, (references, True), (references, False)]:
        table = _board(analysis, shown, deviations)
        parts = _side_by_side(table, console, width)
        if len(parts) == 1 or len(parts) * (len(table.rows) + 3) <= _BOARD_LINES:
            break
    marks = {mark for row in table.rows for cell in row for mark in cell.mark}
    notes = [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in marks]
    lower = analysis.grid.direction(analysis.lead) < 0
    legend = "   ".join([f"lower {lead_name(analysis)} is better", *notes] if lower else notes)
    lines = [line for part in parts for line in _draw(part)]
    return [*lines, Text(legend, "dim")] if legend else lines


def _board(analysis: Analysis, conditions: list[int], deviations: bool) -> Table:
    table = _top_rows(board_table(analysis, conditions, "", deviations))
    wrap = partial(
        textwrap.fill,
        width=16 if deviations else 9,
        break_on_hyphens=not deviations,
        break_long_words=False,
    )
    header = ["\n".join(map(wrap, head.split("\n"))) for head in table.header]
    rows = list(table.rows)
    if not np.isnan(users := [analysis.grid.tested_users(at) for at in conditions]).all():
        rows.append([Cell("users tested"), *(Cell(whole(count)) for count in users)])
    # The line above a whole leaderboard says what its title would.
    is_whole = len(conditions) >= len(analysis.conditions) and len(analysis.order) <= _MOST_MODELS
    return replace(table, title="" if is_whole else table.title, header=header, rows=rows)


def _side_by_side(table: Table, console: Console, width: int) -> list[Table]:
    """Fit a board to the width, in several parts of even size if need be."""
    columns, parts = len(table.header) - 1, [table]
    for count in range(1, columns + 1):
        parts = [
            replace(
                table,
                title="" if some[0] > 1 else table.title,
                header=[table.header[at] for at in (0, *some)],
                rows=[[row[at] for at in (0, *some)] for row in table.rows],
            )
            for some in np.array_split(range(1, columns + 1), count)
        ]
        unbounded = console.options.update_width(999)
        if all(console.measure(_grid(p), options=unbounded).maximum <= width for p in parts):
            break
    return parts


def _top_rows(table: Table) -> Table:
    if len(table.rows) <= _MOST_MODELS:
        return table
    return replace(
        table, title=f"{table.title}: the best {_MOST_MODELS}", rows=table.rows[:_MOST_MODELS]
    )


def _draw(table: Table) -> list[RenderableType]:
    heading = [Text(printable(table.title), "bold")] if table.title else []
    return [Text(), *heading, _grid(table)]


def _grid(table: Table) -> RichTable:
    grid = RichTable(box=None, pad_edge=False, padding=(0, 2, 0, 0), header_style="dim")
    columns = []
    for index, cells in enumerate(zip(*table.rows, strict=True)):
        words = index in table.words
        head = "\n".join(map(printable, table.header[index].split("\n")))
        heading = Text(head, justify="left" if words else "right")
        grid.add_column(heading, overflow="fold", no_wrap=not words)  # a number must stay whole
        columns.append([_text(cell) for cell in cells] if words else _numbers(cells, head))
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    return grid


def _text(cell: Cell) -> Text:
    return Text(printable(cell.text), "bold" if cell.bold else "")


def _numbers(cells: Sequence[Cell], head: str) -> list[Text]:
    """Align a column on its last digit. Left to rich, a mark would push its number aside."""
    ends = [
        f" \N{PLUS-MINUS SIGN} {cell.spread}{cell.mark}" if cell.spread else cell.mark
        for cell in cells
    ]
    widest = max(map(cell_len, head.split("\n"))) - max(map(len, ends))
    width = max(widest, *(len(cell.text) for cell in cells))
    return [
        Text.assemble(" " * (width - len(cell.text)), _text(cell), end)
        for cell, end in zip(cells, ends, strict=True)
    ]


def _finding(finding: Finding, in_full: bool) -> RichTable:
    rest = printable(sentences(*finding.points, finding.text)) if in_full else ""
    text = Text.assemble((printable(finding.headline), "bold"), " ", rest)
    item = RichTable.grid("", Column(overflow="fold"))
    item.add_row("- ", text)
    return item
