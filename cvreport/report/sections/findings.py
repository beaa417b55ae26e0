"""Findings, worst first; then the gates, the change since an earlier run, and the other checks."""

from dataclasses import replace

from cvreport.blocks.blocks import Block, Bullets, Callout, Cell, Grid, Paragraph, Tone, row
from cvreport.blocks.estimates import capital, digits_of
from cvreport.checks.finding import Finding, Level
from cvreport.verdict.assessment import Assessment
from cvreport.words import unquoted

TOLD = "See the top of the report."
_LOOKS: dict[Level, tuple[str, Tone]] = {
    "critical": ("Critical", "bad"),
    "warning": ("Warning", "caution"),
    "info": ("Note", "plain"),
}


def callout(finding: Finding) -> Callout:
    word, tone = _LOOKS[finding.level]
    return Callout(
        f"{word}: {finding.code}.", finding.observation, tone, tuple(filter(None, [finding.remedy]))
    )


def findings(assessment: Assessment) -> list[Block]:
    told = assessment.verdict.blockers[:1]
    blocks: list[Block] = [
        replace(callout(each), text=TOLD, lines=()) if each in told else callout(each)
        for each in assessment.findings
    ]
    if assessment.gates:
        rows = tuple(
            row(
                capital(gate.rule),
                Cell("passed" if gate.passed else "failed", strong=not gate.passed),
                capital(unquoted(gate.measured)),
            )
            for gate in assessment.gates
        )
        caption = "The spec's gates. A metric is judged on the cautious end of its interval."
        blocks.append(Grid(caption, ("Requirement", "Result", "Measured"), rows, numeric=False))
    if (change := assessment.change) and change.metric:
        digits = digits_of(assessment.scores, change.metric).finer
        rows = tuple(
            row(name, digits(then), digits(now), digits.signed(now - then))
            for name, then, now in change.models
        )
        caption = f"{capital(change.metric.label)} under each run's quoted strategy."
        blocks.append(Grid(caption, ("Model", "Earlier", "Now", "Change"), rows))
    if passed := [check.claim for check in assessment.checked if check.passed]:
        blocks += [Paragraph("", lead="Checks passed"), Bullets(tuple(passed))]
    if skipped := [f"`{c.code}`: {c.not_run}" for c in assessment.checked if c.not_run]:
        blocks += [Paragraph("", lead="Could not be checked"), Bullets(tuple(skipped))]
    return blocks
