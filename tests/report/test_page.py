import base64
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from recbench.commands.consistency import main
from recbench.report.document import compose, write_report
from tests.consistency.synthetic import analyse, board
from tests.report.names import ODD_NAMES


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, tag, attribute):
        return [attributes.get(attribute) for name, attributes in self.tags if name == tag]


@pytest.mark.parametrize("blank", ["", "-"])
def test_a_blank_score_is_named_and_its_mean_is_marked(tmp_path, blank):
    rows = [f"{m},{split},{seed},0.{seed + 2}" for m in "ab" for split in "xy" for seed in (0, 1)]
    rows[3] = f"a,y,1,{blank}"
    (tmp_path / "scores.csv").write_text("\n".join(["model,split,seed,ndcg@10", *rows]))
    assert main([str(tmp_path / "scores.csv")]) == 0
    texts = Page(tmp_path / "consistency/report.html").texts
    assert "split=y|a|1|no score for ndcg@10" in "|".join(texts)
    board = (tmp_path / "consistency/tables/leaderboard-1.tex").read_text()
    assert r"a & \textbf{0.2500} & 0.2000\rlap{$^{\ddagger}$}" in board
    assert board.count(r"^{\ddagger}") == 1


def test_odd_names_stay_text_and_every_link_stays_in_the_page(odd_folder):
    page = Page(odd_folder / "report.html")
    assert all(name in "".join(page.texts) for name in ODD_NAMES)
    assert len(page.values("script", "src")) == 3
    assert all(source.startswith("data:image/svg+xml") for source in page.values("img", "src"))
    parts = page.values("section", "id") + page.values("details", "id")
    assert (
        {"#head-to-head", "#effects"} <= set(page.values("a", "href")) <= {f"#{p}" for p in parts}
    )


def test_odd_names_stay_text_in_figures(odd_folder):
    svg = base64.b64decode(Page(odd_folder / "report.html").values("img", "src")[0].split(",")[1])
    texts = "\n".join(ElementTree.fromstring(svg).itertext())
    assert all(name.replace("\x1b", r"\x1b") in texts for name in ODD_NAMES)


def test_only_the_sections_that_the_runs_support(odd_report):
    small = compose(analyse(board([1, 2]) + board([2, 1], split="ro_ls")))
    general = ["leaderboards", "ranks", "effects"]
    assert [section.name for section in small.sections] == ["main-table", "head-to-head", *general]
    names = [
        [s.name for s in odd_report.sections if s.folded == folded] for folded in (False, True)
    ]
    assert names[0] == ["main-table", "head-to-head", "sampling"]
    assert names[1] == [
        *["across", *general, "metrics", "splits", "filters", "data"],
        *["objectives", "searches", "left-out"],
    ]


def test_an_earlier_reports_files_go_and_the_users_stay(odd_folder, tmp_path):
    out = shutil.copytree(odd_folder, tmp_path / "out")
    (out / "tables/mine.tex").write_text("my table")
    (out / "figures/mine.pdf").write_text("my figure")
    write_report(compose(analyse(board([0.1, 0.2]))), out)
    left = {path.name for path in out.glob("*/*")}
    assert left == {
        "mine.tex",
        "mine.pdf",
        "leaderboard-1.tex",
        "main.tex",
        "methods.tex",
        "scores.pdf",
    }
