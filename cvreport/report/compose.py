"""The report's contents, in order."""

from cvreport.analyses.catalog import ANALYSES
from cvreport.blocks.blocks import Block, Callout, Report, Section
from cvreport.report.origin import Origin
from cvreport.report.sections.changes import changes
from cvreport.report.sections.findings import findings, passes
from cvreport.report.sections.method import method
from cvreport.report.sections.summary import subject, summary
from cvreport.report.sections.tripod import tripod
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, listing, one_line, unquoted

_NOT_TO_BE_QUOTED = Callout(
    "None of the scores below should be quoted.",
    "They are shown to help find the cause of the critical finding.",
    "bad",
)


def compose(assessment: Assessment, origin: Origin) -> Report:
    scores = assessment.scores
    sections = {"Findings": findings(assessment), "Since the earlier run": changes(assessment)}
    preface: list[Block] = (
        [_NOT_TO_BE_QUOTED] if assessment.verdict.blockers and scores.best else []
    )
    for analysis in ANALYSES:
        if blocks := list(analysis.blocks(scores, analysis.of(scores))):
            if analysis.section not in sections:
                blocks[1:1], preface = preface, []
            sections.setdefault(analysis.section, []).extend(blocks)
    sections["Findings"] += passes(assessment)
    sections["Data and method"] = method(assessment, origin)
    sections["Data and method"].append(tripod(scores, sections.keys()))
    title = one_line(origin.title) or f"Predicting {one_line(scores.table.target)}"
    return Report(
        title,
        f"{title}: {unquoted(subject(assessment))}".removesuffix("."),
        tuple(summary(assessment)),
        tuple(Section.of(topic, blocks) for topic, blocks in sections.items() if blocks),
        _stamp(origin, bool(scores.fitted_models)),
    )


def _stamp(origin: Origin, has_fits: bool) -> str:
    text = f"Run on {origin.started:%Y-%m-%d at %H:%M} UTC, in {origin.seconds:,.1f} s"
    if not has_fits:
        return f"{text}."
    text += f", with {origin.cached_fits:,} of {origin.fits:,} fits from the cache."
    times = [
        f"{f'{seconds:,.1f}' if seconds >= 0.1 else 'under 0.1'} s for {code(model)}"
        for model, seconds in origin.fit_seconds.items()
    ]
    return f"{text} Over all cores, fitting took {listing(times, most=20)}." if times else text
