"""The page in Chromium, used as a reader would use it."""

import base64
import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import permutations
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.ui import Select, WebDriverWait

from recbench.commands.consistency import main
from recbench.report.document import compose, write_report
from tests.consistency.synthetic import analyse, board
from tests.report.names import ODD_NAMES

SAMPLING = Path(__file__).with_name("wide_sweep.csv")  # the scores of 17 sampling schemes
STUDY = Path(__file__).parents[2] / "multirun/sampling/results.csv"
A4_PIXELS = 703  # between the page's margins
needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
# Whatever the page asked the network or the disk for would be refused, and so be logged.
OFFLINE = """<meta http-equiv="Content-Security-Policy"
content="default-src 'none'; img-src data:;
style-src 'unsafe-inline'; script-src 'unsafe-inline'">"""
ROWS = """return [...document.querySelectorAll(arguments[0])]
    .map(row => [...row.cells].map(cell => cell.textContent))"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (chromium and (driver := shutil.which("chromedriver"))):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--disable-features=BackForwardCache"]  # Back then loads the page anew
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in flags:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture(scope="module")
def sampling(tmp_path_factory):
    out = tmp_path_factory.mktemp("sampling")
    assert main([str(SAMPLING), "--out", str(out)]) == 0
    return out


def visit(browser, folder, width=1200):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((folder / "report.html").as_uri())


def visit_report(browser, folder, records, **asked):
    write_report(compose(analyse(records, **asked)), folder)
    visit(browser, folder)


def choose(browser, *names):
    for side, name in zip(("model", "rival"), names, strict=True):
        choices = Select(browser.find_element(By.ID, side))
        texts = [option.get_property("textContent") for option in choices.options]
        choices.select_by_index(texts.index(name))


def duel(browser):
    """The answer, its reasons, and the table's rows."""
    texts = [browser.find_element(By.ID, name).text for name in ("answer", "reasons")]
    return *texts, browser.execute_script(ROWS, "#conditions tbody tr")


def test_the_page_works_with_no_error_and_no_request(browser, odd_folder, tmp_path):
    page = (odd_folder / "report.html").read_text(encoding="utf-8")
    planted = '<link rel="stylesheet" href="planted.css">'  # shows that a request is noticed
    page = page.replace("<head>", f"<head>{OFFLINE}{planted}")
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    visit(browser, tmp_path)
    answer, _, rows = duel(browser)
    assert answer == "It depends, for these settings."
    choose(browser, "BPRMF", ODD_NAMES[0])
    for (where, verdict, own, other, gap, *_), mirrored in zip(rows, duel(browser)[2], strict=True):
        assert verdict == ("reversed" if "leave-one-out" in where else "holds")
        assert mirrored[1] == ("holds" if "leave-one-out" in where else "reversed")
        assert (mirrored[2:4], float(mirrored[4])) == ([other, own], -float(gap))
    firsts = browser.find_elements(By.CSS_SELECTOR, "#conditions tr > :nth-child(2)")
    assert firsts[0].text == "verdict" and len({cell.rect["x"] for cell in firsts}) == 1
    widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert len(widths) >= 4 and all(widths)
    (refusal,) = browser.get_log("browser")
    assert "planted.css" in refusal["message"]


def test_head_to_head_is_right_after_back(browser, sampling, odd_folder):
    visit(browser, sampling)
    opening = duel(browser)
    choose(browser, "Pop", "ItemKNN")
    chosen = duel(browser)
    assert chosen != opening and "Pop is behind ItemKNN" in chosen[1]
    visit(browser, odd_folder)
    browser.back()
    WebDriverWait(browser, 30).until(lambda _: duel(browser) == chosen)
    assert Select(browser.find_element(By.ID, "model")).first_selected_option.text == "Pop"


def printed(browser, tmp_path):
    """The text of each A4 page."""
    a4 = PrintOptions()
    a4.page_width, a4.page_height, a4.shrink_to_fit = 21.0, 29.7, False
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(browser.print_page(a4)))
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
    return text.split("\f")[:-1]


@needs_pdftotext
def test_the_sampling_study_prints_on_six_sheets(browser, tmp_path):
    assert main([str(STUDY), "--out", str(tmp_path)]) == 0
    visit(browser, tmp_path)
    assert 1 <= len(printed(browser, tmp_path)) <= 6


def test_every_pair_of_head_to_head_prints_whole(browser, sampling):
    visit(browser, sampling, width=A4_PIXELS)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    spilling = """const lists = ["model", "rival"].map(id => document.getElementById(id));
        return arguments[0].filter(pair => {
          lists.forEach((list, side) => { list.value = pair[side]; });
          lists[0].dispatchEvent(new Event("change"));
          return document.getElementById("conditions").getBoundingClientRect().right > arguments[1];
        })"""
    found = browser.execute_script(spilling, list(permutations(range(9), 2)), A4_PIXELS)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert found == []


def test_the_page_follows_the_readers_dark_mode(browser, sampling):
    levels = []
    for scheme in ("dark", "light"):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
        visit(browser, sampling)
        body = browser.find_element(By.TAG_NAME, "body")
        colours = map(body.value_of_css_property, ("background-color", "color"))
        levels += [int(re.findall(r"\d+", colour)[0]) > 128 for colour in colours]
    assert levels == [False, True, True, False]


def test_a_link_opens_its_folded_section(browser, sampling):
    visit(browser, sampling)
    part = browser.find_element(By.ID, "effects")
    assert not part.get_property("open")
    browser.find_element(By.CSS_SELECTOR, "a[href='#effects']").click()
    assert part.get_property("open")


@needs_pdftotext
def test_the_page_printed_on_a4_holds_every_number_that_is_open(browser, sampling, tmp_path):
    visit(browser, sampling)
    choose(browser, "LightGCN", "ItemKNN")
    rows = browser.execute_script(ROWS, "section > .scroll tbody tr, #conditions tbody tr")
    number = re.compile(r"\d[\d.,]*")
    shown = Counter(
        number.findall(
            " ".join(cell for row in rows for cell in row[2:] if "\N{PLUS-MINUS SIGN}" not in cell)
        )
    )
    assert shown.total() > 200
    assert not shown - Counter(number.findall("\n".join(printed(browser, tmp_path))))
    # The interval plots are backgrounds, which a browser prints only when it is told to.
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    kept = browser.find_element(By.CLASS_NAME, "bar").value_of_css_property("print-color-adjust")
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert kept == "exact"


def test_a_phone_gets_legible_plots_the_verdicts_and_hints(browser, sampling):
    visit(browser, sampling, width=390)
    browser.execute_script("document.querySelectorAll('.part').forEach(d => d.open = true)")
    hiding = """return [...document.querySelectorAll("main *")].filter(b => b.querySelector("tr"))
        .filter(b => b.checkVisibility() && b.scrollHeight > b.clientHeight + 1).length"""
    assert len(duel(browser)[2]) == 34 and browser.execute_script(hiding) == 0
    boxes = """return [...document.querySelectorAll(".scroll")].filter(b => b.checkVisibility())
        .map(b => [b.scrollWidth > b.clientWidth + 1, !b.previousElementSibling.hidden])"""
    WebDriverWait(browser, 30).until(
        lambda _: (
            {tuple(box) for box in browser.execute_script(boxes)} == {(True,) * 2, (False,) * 2}
        )
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    for image in browser.find_elements(By.TAG_NAME, "img"):
        points = 0.75 * image.get_property("naturalWidth")
        assert 7 * image.rect["width"] / points >= 8.5  # pixels of the smallest type, 7 points
    verdicts = browser.find_elements(By.XPATH, "//*[@id='chooser']//th[text()='verdict']")
    assert verdicts
    assert all(head.rect["x"] + head.rect["width"] <= 390 for head in verdicts)


def test_each_tables_latex_is_in_the_page(browser, odd_folder):
    visit(browser, odd_folder)
    shown = [box.get_property("value") for box in browser.find_elements(By.TAG_NAME, "textarea")]
    assert sorted(shown) == sorted(path.read_text() for path in odd_folder.glob("tables/*.tex"))
    browser.find_element(By.CSS_SELECTOR, ".latex summary").click()
    browser.find_element(By.CSS_SELECTOR, ".latex button").click()
    box = browser.find_element(By.TAG_NAME, "textarea")
    assert (box.get_property("selectionStart"), box.get_property("selectionEnd")) == (
        0,
        len(shown[0]),
    )


def test_untested_scores_read_alike_and_round_alike_everywhere(browser, tmp_path):
    visit_report(browser, tmp_path, board({"mine": 0.22485011, "pop": 0.03125}))
    answer, reasons, (row,) = duel(browser)
    assert answer == "It is ahead, but that was not tested."
    assert "seed=0,1,2" in reasons
    assert row[1:4] == ["ahead, not tested", "0.2249", "0.0312"]
    assert "interval" not in browser.find_element(By.ID, "chooser").text
    assert "0.2249" in browser.find_element(By.ID, "main-table").text


def test_any_two_of_25_variants_can_be_compared_and_no_name_covers_its_score(browser, tmp_path):
    names = [f"lightgcn[batch_size=2048,dim={d},layers=2,lr=0.001,reg=0.0001]" for d in range(25)]
    visit_report(browser, tmp_path, board({name: 0.5 - at / 100 for at, name in enumerate(names)}))
    choose(browser, *(name.replace("lightgcn", "LightGCN") for name in names[:22:-1]))
    assert duel(browser)[2][0][2:5] == ["0.2600", "0.2700", "-0.0100"]
    spilling = """return [...document.querySelectorAll("td.words, th")]
        .filter(cell => cell.scrollWidth > cell.clientWidth + 1).length"""
    assert browser.execute_script(spilling) == 0
