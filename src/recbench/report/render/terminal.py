"""The report on one screen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.claims import bases_of
from recbench.consistency.stats.evidence import SINGLE_FITS, TUNED_FILE
from recbench.phrases import counted, printable
from recbench.report.boards import board_table, standings_table
from recbench.report.document import PAGE, Report
from recbench.report.findings import MOST_SPELLED_OUT, claim_findings, scope
from recbench.report.section import Finding
from recbench.report.sections import overview
from recbench.report.sections.head_to_head import claims_summary
from recbench.report.table import CLEAR, LEVEL, READ_MORE, SHORT, Cell, Table
from recbench.report.words import THESE_SETTINGS, rests_on, sentences

LINES = 44
_WIDTH = 100
_MOST_STANDINGS = 16
_MOST_PAIRS = 10
_MOST_WARNINGS = 3
_MARKS = {
    CLEAR: "significantly the best",
    LEVEL: "not significantly worse than the best",
    SHORT: "fewer replicates",
    READ_MORE: "read the validation items, so not tested against the others",
}
_LIMITS = {SINGLE_FITS: "of these fits", TUNED_FILE: THESE_SETTINGS}
_LONGEST_WARNING = 300  # characters; the page has the rest


def print_summary(report: Report, out: Path, console: Console) -> None:
    """The answer, the agreement and the warnings always show. The rest does while there is room."""
    analysis, width = report.analysis, min(console.width, _WIDTH)

    def height(*parts: RenderableType) -> int:
        return len(console.render_lines(Group(*parts), console.options.update_width(width)))

    head = [Text(), Text(printable(scope(analysis)), "bold")]
    tail = _warnings(analysis)
    body: list[RenderableType] = []
    if analysis.lead:
        many = len(analysis.claims) > MOST_SPELLED_OUT
        count = len(claim_findings(analysis)) if analysis.claims else 1
        body = _draw(_narrowed(_agreement(analysis), console, width))
        if many:
            basis = rests_on(bases_of(analysis.claims)) or "Nothing was tested."
            body += [*_draw(claims_summary(analysis.claims)), Text(basis, "dim")]
        else:
            body += [Text(), *map(_finding, report.findings[:count])]
        room = LINES - 1 - height(*head, *body, *tail)
        boards = _boards(analysis, console, width)
        if not boards or height(*boards) > room:
            spare = room - height(*map(_finding, report.findings[count:]))
            boards = _standings(analysis, max(spare, min(room, 6 * len(analysis.data_sets), 12)))
        body = boards + body
        later = report.findings[count:] + [f for part in report.sections for f in part.findings]
        asked = [f for f in report.findings if f.section in ("settled", "published")]
        body += [_finding(finding) for finding in asked if finding in report.findings[count:]]
        rest = [finding for finding in later if finding not in asked]
        for finding in map(_finding, rest):
            if height(*head, *body, finding, *tail) >= LINES:
                break
            body.append(finding)
    options = console.options.update_width(width)
    for segments in console.render_lines(Group(*head, *body, *tail), options, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()  # rich pads every cell, which shows in a file or a pipe
        console.print(line, soft_wrap=True)
    console.print(Text(f"Report: {printable(str(out / PAGE))}", "bold"), soft_wrap=True)


def _boards(analysis: Analysis, console: Console, width: int) -> list[RenderableType]:
    """Every protocol's leaderboard, or nothing where there are far too many."""
    boards = analysis.boards
    if len(analysis.conditions) == 1:
        boards = analysis.metric_boards[:1] or boards
    if len(boards) * (len(analysis.order) + 3) > LINES:
        return []
    tables = [board_table(analysis, board, "") for board in boards]
    parts = [part for table in tables for part in _side_by_side(table, console, width)]
    shown = [line for part in parts for line in _draw(part)]
    marks = {mark for table in tables for row in table.rows for cell in row for mark in cell.mark}
    bases = {basis for board in boards for basis in board.bases}
    limits = [text for basis, text in _LIMITS.items() if basis in bases]
    legend = [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in marks]
    if limits and (tested := len(marks & {CLEAR, LEVEL})):
        legend[tested - 1] += f" ({', '.join(limits)})"
    if legend:
        shown.append(Text(f" {'   '.join(legend)}", "dim"))
    return shown


def _standings(analysis: Analysis, room: int) -> list[RenderableType]:
    """The best models of as many data sets as there is room for."""
    shown = list(analysis.data_sets)[: max(1, room // 6)]
    most = min(room // len(shown) - 3, _MOST_STANDINGS)
    tables = (_top_rows(standings_table(analysis, data), most) for data in shown)
    return [line for table in tables for line in _draw(table)]


def _side_by_side(table: Table, console: Console, width: int) -> list[Table]:
    """Fit a board to the width: without its ranks if need be, and then in several parts."""
    if _fits(table, console, width):
        return [table]
    bare = replace(table, rows=[[replace(cell, rank="") for cell in row] for row in table.rows])
    columns = len(table.header) - 1
    for size in range(columns, 0, -1):
        starts = range(1, columns + 1, size)
        parts = [
            replace(
                bare,
                header=[bare.header[0], *bare.header[start : start + size]],
                rows=[[row[0], *row[start : start + size]] for row in bare.rows],
            )
            for start in starts
        ]
        if all(_fits(part, console, width) for part in parts):
            return parts
    return [bare]


def _fits(table: Table, console: Console, width: int) -> bool:
    return console.measure(_grid(table), options=console.options.update_width(999)).maximum <= width


def _narrowed(table: Table, console: Console, width: int) -> Table:
    """Leave out OR@k columns, from the lowest k, until the table fits. The page has them all."""
    overlaps = [at for at, head in enumerate(table.header) if head.startswith("OR@")]
    if not overlaps or _fits(table, console, width):
        return table
    at = overlaps[0]
    narrower = replace(
        table,
        header=table.header[:at] + table.header[at + 1 :],
        rows=[row[:at] + row[at + 1 :] for row in table.rows],
        words=[column - (column > at) for column in table.words],
    )
    return _narrowed(narrower, console, width)


def _agreement(analysis: Analysis) -> Table:
    if 0 < analysis.effects.choice_count <= _MOST_PAIRS:
        return replace(overview.choices_table(analysis), title=f"Agreement by {analysis.lead}")
    if len(analysis.data_sets) > 1 and 0 < len(analysis.effects.by_data) <= _MOST_PAIRS:
        return overview.effects_by_data_table(analysis)
    return overview.effects_table(analysis)


def _top_rows(table: Table, most: int) -> Table:
    if len(table.rows) <= most:
        return table
    return replace(table, title=f"{table.title}: the best {most}", rows=table.rows[: max(most, 0)])


def _draw(table: Table) -> list[RenderableType]:
    return [Text(), Text(printable(table.title), "bold"), _grid(table)] if table.rows else []


def _grid(table: Table) -> RichTable:
    grid = RichTable(box=None, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim")
    columns = []
    for index, cells in enumerate(zip(*table.rows, strict=True)):
        words = index in table.words
        title = "\n".join(map(printable, table.header[index].split("\n")))
        heading = Text(title, justify="left" if words else "right")
        grid.add_column(heading, overflow="fold", no_wrap=not words)  # a number must stay whole
        columns.append([_text(cell) for cell in cells] if words else _numbers(cells, title))
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    return grid


def _text(cell: Cell) -> Text:
    return Text(printable(cell.text), "bold" if cell.bold else "")


def _numbers(cells: Sequence[Cell], title: str) -> list[Text]:
    """Align a column on its last digit. Left to rich, a mark would push its number aside."""
    ranks = [f"{cell.rank}. " if cell.rank else "" for cell in cells]
    rank_width, width = max(map(len, ranks)), max(len(cell.text) for cell in cells)
    marked = max(len(cell.mark) for cell in cells)
    indent = max(
        max(map(cell_len, title.split("\n"))) - rank_width - width - marked, rank_width > 0
    )
    return [
        Text.assemble(
            (rank.rjust(indent + rank_width), "dim"),
            " " * (width - len(cell.text)),
            _text(cell),
            cell.mark,
        )
        for rank, cell in zip(ranks, cells, strict=True)
    ]


def _finding(finding: Finding) -> RichTable:
    rest = printable(sentences(finding.text, finding.detail, finding.basis))
    text = Text.assemble((printable(finding.headline), "bold"), " ", rest)
    item = RichTable.grid("", Column(overflow="fold"))
    item.add_row("- ", text)
    return item


def _warnings(analysis: Analysis) -> list[RenderableType]:
    warnings = [printable(warning) for warning in analysis.warnings]
    lines = [Text(f"Warning: {warning}", "yellow") for warning in warnings[: _MOST_WARNINGS + 1]]
    if len(warnings) > _MOST_WARNINGS + 1:
        rest = counted(len(warnings) - _MOST_WARNINGS, "more warning")
        lines[-1] = Text(f"The report has {rest}.", "yellow")
    for line in lines:
        line.truncate(_LONGEST_WARNING, overflow="ellipsis")
    return list(lines)
