"""The page in real headless Chromium."""

import os
import shutil

import pytest
from extremes import EXTREMES
from helpers import ROOT
from playwright.sync_api import sync_playwright

import cvreport

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
AXE = ROOT / "node_modules/axe-core/axe.min.js"
STUDIES = {**EXTREMES, "chicago": lambda: cvreport.run(ROOT / "specs/chicago.yaml", cache=False)}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH or in $CHROMIUM")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize("study", STUDIES)
def test_the_page_is_closed_narrow_and_accessible(browser, study):
    address = STUDIES[study]().save("out").absolute().as_uri()
    page, requests = browser.new_page(viewport={"width": 390, "height": 844}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    page.emulate_media(media="print")
    assert page.locator("details table").last.evaluate("table => table.checkVisibility()")
    page.emulate_media(media="screen")
    assert not page.locator("details table").last.evaluate("table => table.checkVisibility()")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm install --no-save axe-core`")
    page.evaluate(AXE.read_text("utf-8"))
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [
            each["id"] for each in violations if each["impact"] in ("serious", "critical")
        ] == []
