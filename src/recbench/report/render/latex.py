"""Tables and text as LaTeX that pdflatex compiles with booktabs and graphicx alone."""

import unicodedata

from recbench.report.table import CLEAR, READ_MORE, SHORT, Cell, Table
from recbench.report.text import ABSENT

HEADER = "% Written by recbench.report"
_SYMBOLS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotesingle{}\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # After a line break these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$",
    "\N{GREEK SMALL LETTER BETA}": r"$\beta$",
    "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    "³": r"$^3$",
    "²": r"$^2$",
    ABSENT: "--",
    "\N{DAGGER}": r"$\dagger$",
    SHORT: r"$\ddagger$",
    READ_MORE: r"\S{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_MARKS = {CLEAR: "*", SHORT: r"\ddagger", READ_MORE: r"\S"}
_COLUMN = 72  # characters that are still legible in one of two columns
_ROWS = 40  # on a page; a longer table goes on in another float


def escape(text: str) -> str:
    r"""What pdflatex has no glyph for is spelled as its code point.

    >>> print(escape("50% r&d_é 中"))
    50\% r\&d\_\'{e} {[}U+4E2D{]}
    """
    return "".join(map(_character, unicodedata.normalize("NFC", text).replace("--", "-\u200c-")))


def paragraph(text: str) -> str:
    return f"{HEADER}.\n{escape(text)}\n"


def tabular(table: Table) -> str:
    lines = [] if table.continued else [f"{HEADER}. Needs \\usepackage{{booktabs,graphicx}}."]
    columns = ["l" if index in table.words else "r" for index in range(len(table.header))]
    header = [_heading(text, align) for text, align in zip(table.header, columns, strict=True)]
    body = [" & ".join(map(_cell, row)) + r" \\" for row in table.rows]
    if table.footer:
        body[-table.footer] = "\\midrule\n" + body[-table.footer]
    # In a paper with two columns, a starred table takes the width of both.
    kind = "table*" if table.width > _COLUMN else "table"
    for start in range(0, len(body), _ROWS):
        goes_on = start or table.continued
        caption = f"{table.title}, continued." if goes_on else f"{table.title}. {table.caption}"
        lines += [
            rf"\begin{{{kind}}}[{'htbp' if kind == 'table' else 'tp'}]",
            r"\centering",
            rf"\caption{{{escape(caption)}}}",
            *([] if goes_on else [rf"\label{{tab:{table.name}}}"]),
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(columns).replace('r', 'l' if table.spans else 'r')}}}",
            r"\toprule",
            *_spans(table),
            " & ".join(header) + r" \\",
            r"\midrule",
            *body[start : start + _ROWS],
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def _spans(table: Table) -> list[str]:
    heads, rules, last = "", "", 1
    for text, count in table.spans:
        heads += rf" & \multicolumn{{{count}}}{{c}}{{{escape(text)}}}"
        rules += rf"\cmidrule(lr){{{last + 1}-{last + count}}}"
        last += count
    return [heads + r" \\", rules] if heads else []


def _character(char: str) -> str:
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    if char == "\u200c":  # a non-joiner, which keeps two hyphens from becoming a dash
        return "{}"
    if " " <= char <= "~":
        return char
    parts = unicodedata.normalize("NFD", char)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"


def _heading(text: str, align: str) -> str:
    lines = [escape(line) for line in text.split("\n")]
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[b]{{@{{}}{align}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    text = f"$-${text[1:]}" if text.startswith("-") and text[1:2].isdigit() else text
    text = rf"\textbf{{{text}}}" if cell.bold else text
    text = rf"\underline{{{text}}}" if cell.underlined else text
    text += rf"{{\scriptsize$\,\pm\,${cell.spread}}}" if cell.spread else ""
    marks = "".join(_MARKS[mark] for mark in cell.mark)
    if cell.rank:
        return rf"{text}$^{{{marks}}}_{{\mbox{{\tiny\,{escape(cell.rank)}}}}}$"
    return rf"{text}\rlap{{$^{{{marks}}}$}}" if marks else text
