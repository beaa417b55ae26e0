"""One test case for each gate and check. A case fails exactly when it makes the exit code 1."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cvreport.checks.finding import Checked
from cvreport.verdict.assessment import Assessment
from cvreport.words import displayed, isolated, one_line


class Case(NamedTuple):
    group: str
    name: str
    outcome: str  # the name of its element
    message: str


def cases_of(assessment: Assessment) -> list[Case]:
    def outcome(passed: bool) -> str:
        return "system-out" if passed else "failure"

    verdict = assessment.verdict
    reason = verdict.reason or "A score can be quoted."
    cases = [Case("verdict", "quotable", outcome(verdict.quotable), reason)]
    for gate in assessment.gates:
        text = f"Needs {gate.rule}; {gate.measured}."
        cases.append(Case("gates", gate.name, outcome(gate.passed), text))
    if change := assessment.change:
        text = change.message
        cases.append(Case("gates", "against", outcome(not change.dropped), text))
    return cases + [Case("checks", each.code, *_outcome_of(each)) for each in assessment.checked]


def junit(cases: Iterable[Case], title: str) -> bytes:
    root = Element("testsuites", name="cvreport")
    suite = SubElement(root, "testsuite", name=isolated(one_line(title)))
    for group, name, outcome, message in cases:
        element = SubElement(suite, "testcase", classname=f"cvreport.{group}", name=one_line(name))
        attributes = {} if outcome == "system-out" else {"message": displayed(message)}
        SubElement(element, outcome, attributes).text = displayed(message)
    for element in (root, suite):
        for attribute, path in (
            ("tests", "testcase"),
            ("failures", "*/failure"),
            ("errors", "*/error"),
        ):
            element.set(attribute, str(len(suite.findall(path))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _outcome_of(check: Checked) -> tuple[str, str]:
    if check.not_run:
        return "skipped", f"Could not be checked: {check.not_run}"
    message = " ".join(each.message for each in check.findings) or check.claim
    if any(each.level == "critical" or each.effect == "fails" for each in check.findings):
        return "failure", message
    # GitLab drops the output of a case that passes, and keeps a skipped one's.
    if any(each.level == "warning" for each in check.findings):
        return "skipped", f"Warning: {message}"
    return "system-out", message
