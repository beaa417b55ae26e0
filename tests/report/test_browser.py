"""The page in real headless Chromium."""

import pytest
import yaml
from extremes import EXTREMES
from helpers import CHROMIUM, ROOT, slow
from playwright.sync_api import sync_playwright

import cvreport

AXE = ROOT / "node_modules/axe-core/axe.min.js"
# Only colours differ in the dark.
AXE_OPTIONS = {"light": {}, "dark": {"runOnly": ["cat.color"]}}


def chicago():
    """The example's page, from fewer trees."""
    spec = yaml.safe_load((ROOT / "specs/chicago.yaml").read_text("utf-8"))
    spec["dataset"]["path"] = str(ROOT / "specs" / spec["dataset"]["path"])
    spec["models"][-1]["params"] = {"max_iter": 5, "learning_rate": 0.5}
    return cvreport.run(spec, cache=False)


STUDIES = {**EXTREMES, "chicago": chicago}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH or in $CHROMIUM")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize(
    "study", ["awkward_names", "chicago", "refused_quote", *slow("crowded", "many_splits")]
)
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
    for scheme, options in AXE_OPTIONS.items():
        page.emulate_media(color_scheme=scheme)
        violations = page.evaluate(
            "options => axe.run({...options, resultTypes: ['violations']})", options
        )["violations"]
        assert [
            each["id"] for each in violations if each["impact"] in ("serious", "critical")
        ] == []
