"""The whole report: what it says, in which order, and the files that hold it."""

import base64
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from recbench.consistency.analysis import Analysis
from recbench.files import atomic
from recbench.report.changes import order_findings
from recbench.report.findings import basis, claim_findings, scope, title
from recbench.report.methods import methods
from recbench.report.render import latex
from recbench.report.render.canvas import CREATOR, Chart, Picture, render
from recbench.report.score_chart import score_chart
from recbench.report.section import Finding, Section
from recbench.report.sections import overview
from recbench.report.sections import protocols as protocol_sections
from recbench.report.sections import training as training_sections
from recbench.report.sections.across import across
from recbench.report.sections.cost import cost
from recbench.report.sections.groups import groups
from recbench.report.sections.head_to_head import chooser_data, head_to_head
from recbench.report.sections.main_table import main_table, published
from recbench.report.sections.sensitivity import sensitivity
from recbench.report.sections.settled import settled
from recbench.report.sections.trade_offs import trade_offs
from recbench.report.winner import winner

PAGE = "report.html"
_LONG_NAME = 16  # characters
_SECTIONS = (
    main_table,
    settled,
    published,
    across,
    head_to_head,
    overview.leaderboards,
    overview.ranks,
    overview.effects,
    protocol_sections.metrics,
    protocol_sections.sampling,
    protocol_sections.splits,
    protocol_sections.filters,
    protocol_sections.data_sets,
    groups,
    trade_offs,
    sensitivity,
    training_sections.objectives,
    training_sections.searches,
    cost,
)


@dataclass(frozen=True)
class Report:
    analysis: Analysis
    findings: list[Finding]  # the main ones. The first answers the reader's question
    basis: str  # which kinds of luck the tests counted
    opening: list[Chart]  # the picture that follows the answer, unless nothing can be ranked
    sections: list[Section]  # only those that the runs support, the folded ones last


def compose(analysis: Analysis) -> Report:
    built = [build(analysis) for build in _SECTIONS] if analysis.lead else []
    sections = [
        replace(section, tables=[table for table in section.tables if table.rows])
        for section in filter(None, [*built, overview.missing(analysis)])
    ]
    sections = [s for s in sections if s.tables or s.charts or s.name == "head-to-head"]
    if not analysis.lead:
        return Report(analysis, [], "", [], sections)
    # A section's first findings may belong to the answer, and then it does not repeat them.
    most = {"settled": None, "published": None, "across": None, "groups": 1}
    taken = {s.name: s.findings[: most[s.name]] for s in sections if s.name in most}
    sections = [replace(s, findings=s.findings[len(taken.get(s.name, ())) :]) for s in sections]
    sections.sort(key=lambda section: section.folded)
    findings = _answers(analysis, defaultdict(list, taken))
    return Report(analysis, findings, basis(analysis), [score_chart(analysis)], sections)


def _answers(analysis: Analysis, of: dict[str, list[Finding]]) -> list[Finding]:
    """What the reader asked for comes first, or else their own model, or else the winner."""
    own = analysis.claims or (analysis.opening if analysis.own_models else [])
    claims = claim_findings(analysis, own)
    if len(analysis.order) < 2:
        return claims + of["published"]
    if of["across"] and not any(outcome.tested.any() for outcome in own):
        claims = []  # they would only say that nothing else was tested
    asked = [*of["across"], *claims, *of["settled"], *of["published"]]
    first = [*asked, winner(analysis)] if own or of["across"] else [winner(analysis), *asked]
    return [*first, *of["groups"], *order_findings(analysis)]


def write_report(report: Report, out: Path) -> None:
    """Write report.html, tables/*.tex and figures/*.pdf."""
    page, texts, pictures = render_report(report)
    tex = {f"{name}.tex": text.encode() for name, text in texts.items()}
    pdf = {f"{_file_name(name)}.pdf": picture.pdf for name, picture in pictures.items()}
    _replace_files(out / "tables", tex, "*.tex", latex.HEADER.encode())
    _replace_files(out / "figures", pdf, "*.pdf", CREATOR.encode())
    with atomic(out / PAGE) as scratch:
        scratch.write_text(page, encoding="utf-8")


def render_report(report: Report) -> tuple[str, dict[str, str], dict[str, Picture]]:
    """The page, and the LaTeX and the figures by their names."""
    charts = [*report.opening, *(chart for section in report.sections for chart in section.charts)]
    pictures = {chart.name: render(chart) for chart in charts}
    paragraph = methods(report.analysis) if report.analysis.lead else ""
    texts: dict[str, str] = {}
    for table in (table for section in report.sections for table in section.tables if table.name):
        texts[table.name] = (texts[table.name] if table.continued else "") + latex.tabular(table)
    texts |= {"methods": latex.paragraph(paragraph)} if paragraph else {}
    return _page(report, pictures, paragraph, texts), texts, pictures


def _page(report: Report, pictures: dict[str, Picture], paragraph: str, tex: dict[str, str]) -> str:
    analysis = report.analysis
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("recbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["breakable"] = _breakable
    environment.filters["file_name"] = _file_name
    return environment.get_template(PAGE).render(
        title=title(analysis),
        scope=scope(analysis),
        findings=report.findings,
        basis=report.basis,
        opening=report.opening,
        warnings=analysis.warnings,
        sections=report.sections,
        pictures=pictures,
        methods=paragraph,
        tex=tex,
        chooser=chooser_data(analysis) if analysis.lead and analysis.duels else None,
    )


def _breakable(text: str) -> list[str]:
    """The pieces between which a long name may wrap."""
    return re.split(r"(?<=,)(?=\D)|(?=\[)", text) if len(text) > _LONG_NAME else [text]


def _file_name(name: str) -> str:
    """A figure may be named after a column of the user's table."""
    return re.sub(r"[^a-z0-9-]", lambda match: f"_{ord(match[0]):x}", name)[:100]


def _replace_files(folder: Path, files: dict[str, bytes], pattern: str, mark: bytes) -> None:
    """Also remove what an earlier report left, but nothing that the user keeps there."""
    for path in folder.glob(pattern):
        if path.name not in files and path.is_file() and mark in path.read_bytes():
            path.unlink()
    for name, content in files.items():
        with atomic(folder / name) as scratch:
            scratch.write_bytes(content)
