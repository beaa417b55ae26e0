"""The report's contents, in order."""

from cvreport.analyses.catalog import ANALYSES
from cvreport.blocks.blocks import Block, Callout, Report, Section
from cvreport.report.origin import Origin
from cvreport.report.sections.findings import findings
from cvreport.report.sections.method import method
from cvreport.report.sections.summary import headline, summary
from cvreport.verdict.assessment import Assessment
from cvreport.words import one_line, unquoted

_NOT_TO_BE_QUOTED = Callout(
    "None of the scores below should be quoted.",
    "They are shown to help find the cause of the critical finding.",
    "bad",
)


def compose(assessment: Assessment, origin: Origin) -> Report:
    scores, top = assessment.scores, headline(assessment)
    sections = {"Findings": findings(assessment)}
    preface: list[Block] = (
        [_NOT_TO_BE_QUOTED] if assessment.verdict.blockers and scores.best else []
    )
    for analysis in ANALYSES:
        heading = (
            analysis.section if isinstance(analysis.section, str) else analysis.section(scores)
        )
        if blocks := analysis.blocks(scores, analysis.of(scores)):
            if heading not in sections:
                sections[heading], preface = preface, []
            sections[heading] += blocks
    sections["Data and method"] = method(scores, origin)
    title = one_line(origin.title) or f"Predicting {one_line(scores.table.target)}"
    verdict = f"{top.lead} {top.text}" if assessment.verdict.quotable else top.lead
    cached = f"{origin.cached_fits:,} of {origin.fits:,} fits from the cache"
    return Report(
        title,
        f"{title}: {unquoted(verdict)}".removesuffix("."),
        tuple(summary(assessment)),
        tuple(Section(heading, tuple(blocks)) for heading, blocks in sections.items() if blocks),
        f"Run on {origin.started:%Y-%m-%d at %H:%M} UTC, in {origin.seconds:,.1f} s"
        + (f", with {cached}." if scores.fitted_models else "."),
    )
