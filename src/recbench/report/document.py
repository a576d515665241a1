"""The whole report: what it says, in which order, and the files that hold it."""

import base64
import re
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from recbench.consistency.analysis import Analysis
from recbench.files import atomic
from recbench.report.findings import claim_findings, main_findings, scope
from recbench.report.methods import methods
from recbench.report.render import latex
from recbench.report.render.canvas import CREATOR, Picture, render
from recbench.report.section import Finding, Section
from recbench.report.sections import overview
from recbench.report.sections import protocols as protocol_sections
from recbench.report.sections import training as training_sections
from recbench.report.sections.cost import cost
from recbench.report.sections.groups import groups
from recbench.report.sections.head_to_head import chooser_data, head_to_head
from recbench.report.sections.main_table import main_table, published
from recbench.report.sections.sensitivity import sensitivity
from recbench.report.sections.settled import settled
from recbench.report.sections.trade_offs import trade_offs

PAGE = "report.html"
_LONG_NAME = 16  # characters
_SECTIONS = (
    settled,
    overview.leaderboards,
    main_table,
    published,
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
    findings: list[Finding]  # the main ones; each section has its own too
    sections: list[Section]  # only those that the runs support


def compose(analysis: Analysis) -> Report:
    sections, findings = [], []
    if analysis.lead:
        built = (build(analysis) for build in _SECTIONS)
        sections = [section for section in built if section]
        findings = main_findings(analysis)
        # What the reader has asked for by name belongs on the first screen.
        asked = {s.name: s.findings for s in sections if s.name in ("settled", "published")}
        at = len(claim_findings(analysis)) if analysis.claims else 1
        findings[at:at] = [finding for found in asked.values() for finding in found]
    sections.append(overview.missing(analysis))
    sections = [replace(s, tables=[table for table in s.tables if table.rows]) for s in sections]
    sections = [section for section in sections if section.tables or section.charts]
    if analysis.lead and analysis.duels:
        sections.insert(0, head_to_head(analysis))
    return Report(analysis, findings, sections)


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
    charts = [chart for section in report.sections for chart in section.charts]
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
        scope=scope(analysis),
        findings=report.findings,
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
