import base64
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from recbench.report.document import compose, write_report
from tests.consistency.synthetic import analyse, board
from tests.report.names import ODD_NAMES

# Run in the page after its own script: swap the two models, as a reader would.
SWAP = """<script>
const before = [answer.textContent, ...table.tBodies[0].rows].map((part) => part.innerText ?? part);
[model.value, rival.value] = [rival.value, model.value];
model.dispatchEvent(new Event("change"));
addEventListener("load", () => console.log("SEEN " + btoa(encodeURIComponent(JSON.stringify({
  before,
  after: [...table.tBodies[0].rows].map((row) => row.innerText),
  models: [...model.options].map((option) => option.text),
  images: [...document.images].map((image) => image.naturalWidth),
  overflow: document.documentElement.scrollWidth - innerWidth,
})))));
</script>"""
# Whatever the page asked the network or the disk for would be refused, and so be logged.
OFFLINE = """<meta http-equiv="Content-Security-Policy"
content="default-src 'none'; img-src data:;
style-src 'unsafe-inline'; script-src 'unsafe-inline'">"""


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


def console_lines(page, folder):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium")
    (folder / "page.html").write_text(page, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--enable-logging=stderr", "--dump-dom"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags += [f"--user-data-dir={folder / 'profile'}", (folder / "page.html").as_uri()]
    done = subprocess.run([chromium, *flags], capture_output=True, text=True, timeout=180)
    return [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


def test_the_page_works_in_a_browser_with_no_error_and_no_request(odd_folder, tmp_path):
    page = (odd_folder / "report.html").read_text(encoding="utf-8")
    # The planted request shows that one would be noticed.
    planted = '<link rel="stylesheet" href="planted.css">'
    page = page.replace("<head>", f"<head>{OFFLINE}{planted}").replace("</body>", f"{SWAP}</body>")
    refusal, line = console_lines(page, tmp_path)
    assert "planted.css" in refusal
    seen = json.loads(unquote(base64.b64decode(re.search(r"SEEN ([\w+/=]+)", line)[1])))
    assert seen["before"][0] == "It depends."
    for before, after in zip(seen["before"][1:], seen["after"], strict=True):
        (where, verdict, own, other, gap, *_), mirrored = before.split("\t"), after.split("\t")
        assert verdict == ("reversed" if "to_ls" in where else "holds")
        assert mirrored[1] == ("holds" if "to_ls" in where else "reversed")
        assert (mirrored[2:4], float(mirrored[4])) == ([other, own], -float(gap))
    assert set(ODD_NAMES) <= set(seen["models"])
    assert len(seen["images"]) >= 4
    assert all(seen["images"])
    assert seen["overflow"] <= 0


def test_odd_names_stay_text_and_every_link_stays_in_the_page(odd_folder):
    page = Page(odd_folder / "report.html")
    assert set(ODD_NAMES) <= set(page.texts)
    assert len(page.values("script", "src")) == 2
    assert all(source.startswith("data:image/svg+xml") for source in page.values("img", "src"))
    assert set(page.values("a", "href")) == {f"#{name}" for name in page.values("section", "id")}


def test_odd_names_stay_text_in_figures(odd_folder):
    svg = base64.b64decode(Page(odd_folder / "report.html").values("img", "src")[0].split(",")[1])
    texts = "\n".join(ElementTree.fromstring(svg).itertext())
    assert all(name.replace("\x1b", r"\x1b") in texts for name in ODD_NAMES)


def test_only_the_sections_that_the_runs_support(odd_report):
    small = compose(analyse(board([1, 2]) + board([2, 1], split="ro_ls")))
    general = ["head-to-head", "leaderboards", "ranks", "effects"]
    assert [section.name for section in small.sections] == general
    assert [section.name for section in odd_report.sections] == [
        *general,
        *["metrics", "sampling", "splits", "filters", "data", "objectives", "searches", "left-out"],
    ]


def test_an_earlier_reports_files_go_and_the_users_stay(odd_folder, tmp_path):
    out = shutil.copytree(odd_folder, tmp_path / "out")
    (out / "tables/mine.tex").write_text("my table")
    (out / "figures/mine.pdf").write_text("my figure")
    write_report(compose(analyse(board([0.1, 0.2]))), out)
    left = {path.name for path in out.glob("*/*")}
    assert left == {"mine.tex", "mine.pdf", "leaderboard-1.tex", "methods.tex"}
