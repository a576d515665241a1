"""Write the manual's tables and its pictures, from the tracked scores and from the configs.

    python docs/generate.py

In a page, `<!-- generated: NAME ARGUMENT... -->` opens a table, and `<!-- end -->` closes it.
"""

import re
from pathlib import Path

import findings_pictures
import findings_tables
import pandas as pd
import reference_tables

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "multirun/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
TABLES = findings_tables.TABLES | reference_tables.TABLES


def markdown(table: pd.DataFrame) -> str:
    cells = table.fillna("").astype(str)
    numeric = [column.str.fullmatch(r"[-+−*\d.,%]*").all() for _, column in cells.items()]  # noqa: RUF001
    rows = [cells.columns, ["---:" if right else "---" for right in numeric], *cells.to_numpy()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def filled(text: str) -> str:
    def fill(block: re.Match[str]) -> str:
        name, *arguments = block[2].split()
        return f"{block[1]}\n{markdown(TABLES[name](*arguments))}\n{block[3]}"

    return BLOCK.sub(fill, text)


def main() -> None:
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    findings_pictures.draw_all(ROOT / "docs/pictures")


if __name__ == "__main__":
    main()
