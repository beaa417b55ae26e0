"""What any report must hold to, checked on its files."""

import json
import re
from pathlib import Path

import numpy as np
from bs4 import BeautifulSoup

NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?![\w])")


def _stored(value):
    if isinstance(value, dict):
        return [number for each in (*value, *value.values()) for number in _stored(each)]
    if isinstance(value, list):
        return [len(value), *(number for each in value for number in _stored(each))]
    if isinstance(value, str):
        return [float(each.replace(",", "")) for each in NUMBER.findall(value)]
    return [] if value is None else [abs(value)]


def numbers_not_stored(folder):
    """In the key figures, headings and tables. A share may be shown per 100 or per 1,000."""
    page = BeautifulSoup(Path(folder, "report.html").read_text("utf-8"), "html.parser")
    results = json.loads(Path(folder, "results.json").read_text("utf-8"))
    for each in (results["verdict"], *results["models"]):
        del each["jackknife"]  # so many near values would match anything
    stored = np.outer(_stored(results), [1, 100, 1000]).ravel()
    missing = set()
    for element in page.select("header strong, dd, h2, h3, .numbers td"):
        for shown in NUMBER.findall(text := element.get_text(" ")):
            digits = shown.replace(",", "")
            places = len(digits.partition(".")[2]) or len(digits.rstrip("0") or "0") - len(digits)
            if np.abs(stored - float(digits)).min() > 0.5001 * 10.0**-places:
                missing.add(f"{shown} in {' '.join(text.split())}")
    return missing


def assert_reads_well(folder):
    page = BeautifulSoup(Path(folder, "report.html").read_text("utf-8"), "html.parser")
    assert len(page.header.find_all("blockquote")) == 1 and not page.header.find(["code", "pre"])
    sections = [f"#{each['id']}" for each in page.find_all("section")]
    assert [link["href"] for link in page.nav.find_all("a")] == sections
    assert {link["href"] for link in page.find_all("a")} == set(sections)
    assert not re.search("complian|pessimism|wedge", page.body.text, re.I)
    markdown = Path(folder, "report.md").read_text("utf-8")
    headings = re.findall(r"(?m)^## (.*)", markdown)
    anchors = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
    assert set(re.findall(r"\]\(#([^)]*)\)", markdown)) == anchors
    assert not numbers_not_stored(folder)
