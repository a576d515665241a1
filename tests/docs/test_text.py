"""The manual's tables are current, and its links lead somewhere."""

import re
import runpy

import pytest
from markdown_it import MarkdownIt

from tests.docs.pages import PAGES, ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return runpy.run_path(str(ROOT / "docs/generate.py"))


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    tokens = MarkdownIt().parse(read(page))
    titles = [tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page
def test_the_generated_tables_are_current(generator, page):
    assert generator["filled"](read(page)) == read(page), "Run python docs/generate.py."


@each_page
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)(\S+?)\)", read(page)):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target


def test_the_readme_links_to_every_page():
    unlisted = [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in read(PAGES[0])]
    assert not unlisted
