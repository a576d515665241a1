"""A report as an object that shows itself."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.rows import gather
from recbench.publishing import FOLDER, write_analysis
from recbench.report.document import Report, compose, render_report
from recbench.report.findings import scope, title
from recbench.report.words import sentences
from recbench.runs.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class ReportView:
    tables: dict[str, pd.DataFrame]  # by the names of their CSV files
    report: Report
    runs: Sequence[Run] = ()  # of a sweep, for another report of them

    @classmethod
    def of(cls, analysis: Analysis, out: Path | None) -> "ReportView":
        """With `out`, it is written there too."""
        view = cls(analysis.tables(), compose(analysis))
        if out is not None:
            write_analysis(view.tables, view.report, out)
        return view

    @classmethod
    def of_runs(cls, runs: Sequence[Run], out: Path | None) -> "ReportView":
        """Of a sweep, whose folder is `out`."""
        stored = [run.stored(f"run {number}") for number, run in enumerate(runs, 1)]
        return replace(
            cls.of(Analysis(gather(rows_from_runs(stored))), out and out / FOLDER), runs=list(runs)
        )

    def __repr__(self) -> str:
        analysis = self.report.analysis
        findings = [f"- {sentences(f.headline, *f.points, f.text)}" for f in self.report.findings]
        warnings = [f"Warning: {warning}" for warning in analysis.warnings]
        return "\n".join([f"{title(analysis)}: {scope(analysis)}", *findings, *warnings])

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and scripts stay out of the notebook's."""
        page = render_report(self.report)[0].replace(
            "<head>", '<head><base href="about:srcdoc">', 1
        )
        size = "width:100%;height:42rem;border:0"
        return (
            f'<iframe sandbox="allow-scripts" style="{size}" srcdoc="{html.escape(page)}"></iframe>'
        )
