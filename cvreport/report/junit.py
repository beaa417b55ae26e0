"""One test case for each gate and check. A case fails exactly when it makes the exit code 1."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cvreport.findings.judgement import Judgement
from cvreport.words import one_line


def junit(judgement: Judgement, title: str) -> bytes:
    root = Element("testsuites", name="cvreport")
    suite = SubElement(root, "testsuite", name=one_line(title))

    def case(group: str, name: str, outcome: str, message: str) -> None:
        element = SubElement(suite, "testcase", classname=f"cvreport.{group}", name=name)
        attributes = {} if outcome == "system-out" else {"message": one_line(message)}
        SubElement(element, outcome, attributes).text = one_line(message)

    def outcome(passed: bool) -> str:
        return "system-out" if passed else "failure"

    verdict = judgement.verdict
    case(
        "verdict", "quotable", outcome(verdict.quotable), verdict.reason or "A score can be quoted."
    )
    for gate in judgement.gates:
        case("gates", gate.name, outcome(gate.passed), f"Needs {gate.rule}; {gate.measured}.")
    if change := judgement.change:
        case("gates", "against", outcome(not change.dropped), " ".join(change.sentences))
    for check in judgement.checked:
        blocks = any(f.level == "critical" or f.code == "failed-fit" for f in check.findings)
        message = check.not_run or " ".join(each.message for each in check.findings) or check.claim
        case("checks", check.code, "skipped" if check.not_run else outcome(not blocks), message)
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
