import shutil
import subprocess

import numpy as np
import pytest

from recbench.report.boards import board_table
from recbench.report.render.latex import tabular
from recbench.report.table import Cell, Table
from tests.consistency.synthetic import analyse, run


def test_the_best_and_the_significant_are_marked():
    users = np.random.default_rng(0).random(100)
    level = users + np.tile([0.1, -0.1], 50) - 0.001
    records = [run(m, users=users - i, split="ro_rs") for i, m in enumerate("abc")]
    records += [run("a", users=users), run("b", users=level), run("c", users=users - 1)]
    analysis = analyse(records)
    lines = tabular(board_table(analysis, analysis.conditions, "board")).splitlines()

    def cell(text, ranks, mark=""):
        return rf"{text}$^{{{mark}}}_{{\mbox{{\tiny\,{ranks}}}}}$"

    best = rf"\textbf{{{users.mean():.4f}}}"
    assert rf"a & {cell(best, '1', '*')} & {cell(best, '1--2')} \\" in lines
    second, tied = cell(f"$-${1 - users.mean():.4f}", "2"), cell(f"{level.mean():.4f}", "1--2")
    assert rf"b & {second} & {tied} \\" in lines


def test_a_long_table_goes_on_in_another_float():
    text = tabular(Table("long", "Long", "", ["n"], [[Cell(f"row{n}")] for n in range(100)]))
    assert (text.count(r"\begin{table}"), text.count(r"\label"), text.count("row")) == (3, 1, 100)


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex, pdftotext"
)
def test_every_table_and_figure_compiles_and_names_stay_text(odd_folder, tmp_path):
    shutil.copytree(odd_folder, tmp_path, dirs_exist_ok=True)
    body = [rf"\input{{tables/{path.name}}}\clearpage" for path in tmp_path.glob("tables/*")]
    body += [
        rf"\includegraphics[width=4in]{{figures/{p.name}}}\par" for p in tmp_path.glob("figures/*")
    ]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([preamble, *body, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
    text = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
    for shown in ["</script><img src=x", "50% R&D", "[/bold]*[red]", "[U+6A21][U+578B]"]:
        assert shown in text
