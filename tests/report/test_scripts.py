"""Names in any script stay legible, and leave our words and numbers in order."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from bs4 import BeautifulSoup
from helpers import CHROMIUM, draft_of, mixed_table, run
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from cvreport.blocks.charts.paint import paint
from cvreport.report import mail
from cvreport.words import displayed, yaml_word

YES, NO, FIRST, SECOND, TITLE = "\u202eכן", "לא", "מודל", "نموذج", "חיזוי, 2024"
# Each text block's characters that are ours, with where the browser drew them.
PLACES = r"""() => [...document.querySelectorAll("p, li, th, td, figcaption, caption, text")]
  .filter(block => !block.querySelector("p, td")).map(block => {
    const places = [], nodes = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode())
      for (const found of nodes.currentNode.data.matchAll(/[!-_a-~]|מ|ن/g)) {
        const range = new Range();
        range.setStart(nodes.currentNode, found.index);
        range.setEnd(nodes.currentNode, found.index + 1);
        const box = range.getBoundingClientRect();
        places.push([box.left, box.top]);
      }
    return [block.textContent, places];
  })"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    table = mixed_table("binary").assign(y=lambda t: t["y"].map({"yes": YES, "no": NO}))
    models = [{"type": "logistic", "name": FIRST}, {"type": "ridge", "name": SECOND}]
    strategies = [{"type": "kfold", "name": "\u2067folds"}]
    result = run(table, models, strategies, {"positive": YES}, title=TITLE, diagnostics=True)
    return result.save(tmp_path_factory.mktemp("out"), email=True, junit=True).parent


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`plain` 89%", "`plain` 89%"),
        ("`\u202eab` 89%", "`\\u202eab` 89%"),
        ("`א 2` 89%", "<`א 2`> 89%"),
        ("א 0.8, ב_2 0.7", "<א> 0.8, <ב_2> 0.7"),
        ("א 2", "<א 2>"),
        ("Share א / ב", "Share <א> / <ב>"),
        ("א 2 ב (ג) (89%)", "<א 2 ב (ג)> (89%)"),
    ],
)
def test_right_to_left_names_are_isolated(text, shown):
    assert displayed(text) == shown.replace("<", "\u2068").replace(">", "\u2069")


def test_no_direction_control_of_the_users_reaches_a_reader(folder):
    draft = draft_of(folder)
    files = [folder / "report.html", folder / "report.md", folder / "junit.xml"]
    texts = [path.read_text("utf-8") for path in (*files, *folder.glob("figures/*"))]
    texts += [draft.get_body((kind,)).get_content() for kind in ("plain", "html")]
    for text in texts:
        assert not re.search(r"[\u202a-\u202e\u2066\u2067]|\\u206[89]", text)
        assert text.count("\u2068") == text.count("\u2069")
    assert draft["Subject"].startswith(f"\u2068{TITLE}\u2069: Quote ROC AUC 0.")


def test_a_spelt_out_control_can_be_pasted_into_a_spec(folder):
    page = BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")
    assert yaml.safe_load(page.find_all("pre")[-1].text)["dataset"]["positive"] == YES
    assert yaml_word(YES).isprintable() and yaml.safe_load(yaml_word(YES)) == YES


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH or in $CHROMIUM")
@pytest.mark.slow
def test_a_browser_draws_our_words_and_numbers_from_left_to_right(folder):
    markdown = MarkdownIt().enable("table").render((folder / "report.md").read_text("utf-8"))
    draft = draft_of(folder)
    plain = draft.get_body(("plain",)).get_content().splitlines()[1:]
    pages = [
        (folder / "report.html").read_text("utf-8"),
        markdown,
        draft.get_body(("html",)).get_content(),
        "".join(f"<p>{line}</p>" for line in plain),
        (folder / "figures/variance.svg").read_text("utf-8"),
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        for content in pages:
            page.set_content(content)
            blocks = [each for each in page.evaluate(PLACES) if re.search("[א-ي]", each[0])]
            assert blocks
            for text, places in blocks:
                steps = pairwise(places)
                assert all(x >= left or y > top + 8 for (left, top), (x, y) in steps), text


def test_the_mails_chart_leaves_to_its_caption_the_names_it_cannot_draw(monkeypatch):
    charts = []
    monkeypatch.setattr(mail, "paint", lambda order: charts.append(order[0]) or paint(order))
    names = ["顧客", "Отток", "मॉडल", FIRST]
    models = [{"type": "ridge", "name": name} for name in names]
    run(mixed_table(), models).save("out", email=True)
    (chart,) = charts
    assert [line.label for line in chart.lines][-5:-1] == ["[1]", "Отток", "[2]", "[3]"]
    body = BeautifulSoup(draft_of("out").get_body(("html",)).get_content(), "html.parser")
    assert f"[1] is 顧客, [2] is मॉडल and [3] is {FIRST}." in body.text
    assert "顧客" in Path("out/figures/verdict.svg").read_text("utf-8")
