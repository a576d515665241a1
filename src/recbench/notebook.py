"""A report as an object that shows itself."""

import html
from dataclasses import dataclass

import pandas as pd

from recbench.report.document import Report, render_report
from recbench.report.findings import scope


@dataclass(frozen=True, eq=False, repr=False)
class ReportView:
    tables: dict[str, pd.DataFrame]  # by the names of their CSV files
    report: Report

    def __repr__(self) -> str:
        findings = [f"- {finding.headline} {finding.text}" for finding in self.report.findings]
        warnings = [f"Warning: {warning}" for warning in self.report.analysis.warnings]
        return "\n".join([scope(self.report.analysis), *findings, *warnings])

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and scripts stay out of the notebook's."""
        page = render_report(self.report)[0].replace(
            "<head>", '<head><base href="about:srcdoc">', 1
        )
        size = "width:100%;height:42rem;border:0"
        return (
            f'<iframe sandbox="allow-scripts" style="{size}" srcdoc="{html.escape(page)}"></iframe>'
        )
