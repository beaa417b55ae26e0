"""Findings, worst first; then the gates, and the checks that found nothing."""

from dataclasses import replace

from cvreport.blocks.blocks import Block, Callout, Cell, Grid, Heading, Tone, folded, row
from cvreport.blocks.estimates import capital
from cvreport.checks.finding import Finding, Level
from cvreport.verdict.assessment import Assessment
from cvreport.words import count, listing, unquoted

_LOOKS: dict[Level, tuple[str, str, Tone]] = {
    "critical": ("Critical", "critical finding", "bad"),
    "warning": ("Warning", "warning", "caution"),
    "info": ("Note", "note", "plain"),
}


def callout(finding: Finding) -> Callout:
    word, _, tone = _LOOKS[finding.level]
    return Callout(
        f"{word}: {finding.code}.", finding.observation, tone, tuple(filter(None, [finding.remedy]))
    )


def callouts(assessment: Assessment) -> list[Callout]:
    """What stops the quote has been said on the first screen, so only its remedy follows."""
    told = assessment.verdict.blockers[:1]
    return [
        replace(callout(each), text=each.remedy, lines=()) if each in told else callout(each)
        for each in assessment.findings
    ]


def _title(assessment: Assessment) -> str:
    levels = [finding.level for finding in assessment.findings]
    parts = [
        count(levels.count(level), noun)
        for level, (_, noun, _) in _LOOKS.items()
        if level in levels
    ]
    if levels:
        worst = dict.fromkeys(each.code for each in assessment.findings if each.level == levels[0])
        parts[0] += f" ({listing(worst, most=3)})"
    if missed := sum(not gate.passed for gate in assessment.gates):
        parts.insert(0, count(missed, "missed requirement"))
    return listing(parts) or "No check found a problem"


def findings(assessment: Assessment) -> list[Block]:
    blocks: list[Block] = [Heading(_title(assessment)), *callouts(assessment)]
    return blocks if all(gate.passed for gate in assessment.gates) else blocks + _gates(assessment)


def _gates(assessment: Assessment) -> list[Block]:
    rows = tuple(
        row(
            capital(gate.rule),
            Cell("passed" if gate.passed else "failed", strong=not gate.passed),
            capital(unquoted(gate.measured)),
        )
        for gate in assessment.gates
    )
    caption = "The spec's gates. A metric is judged on the cautious end of its interval."
    head = ("Requirement", "Result", "Measured")
    return [Grid(caption, head, rows, numeric=False)] if rows else []


def passes(assessment: Assessment) -> list[Block]:
    blocks: list[Block] = []
    if all(gate.passed for gate in assessment.gates):
        blocks += folded(f"{count(len(assessment.gates), 'requirement')} met", _gates(assessment))
    if rows := tuple(
        row(Cell(each.claim, each.code), each.cannot_see)
        for each in assessment.checked
        if each.passed
    ):
        caption = "A check that passes rules out only what it looked for."
        grid = Grid(caption, ("Checked", "It cannot see"), rows, numeric=False)
        blocks += folded(f"{count(len(rows), 'check')} passed", [grid])
    if rows := tuple(
        row(each.code, capital(unquoted(each.not_run)))
        for each in assessment.checked
        if each.not_run
    ):
        grid = Grid("These neither passed nor failed.", ("Check", "Why"), rows, numeric=False)
        blocks += folded(f"{len(rows)} could not be checked", [grid])
    return blocks
