"""The report's contents, in order."""

from cvreport.findings.judgement import Judgement
from cvreport.report.blocks import Report, Section
from cvreport.report.sections.findings import findings
from cvreport.report.sections.folds import folds
from cvreport.report.sections.method import method
from cvreport.report.sections.models import models
from cvreport.report.sections.strategies import strategies
from cvreport.report.sections.summary import headline, summary
from cvreport.words import CODE_SPAN, one_line


def compose(judgement: Judgement, stamp: str) -> Report:
    plan = judgement.study.plan
    title = one_line(plan.spec.title) or f"Predicting {one_line(plan.table.target)}"
    top = headline(judgement)
    verdict = f"{top.lead} {top.text}" if judgement.verdict.quotable else top.lead
    sections = {
        "Findings": findings,
        "Why the strategies disagree"
        if len(plan.schemes) > 1
        else "The strategy's bias and variance": strategies,
        "Models": models,
        "The splits": folds,
        "Data and method": method,
    }
    written = [Section(heading, tuple(write(judgement))) for heading, write in sections.items()]
    return Report(
        title,
        f"{title}: {CODE_SPAN.sub(lambda span: span[2].strip(), verdict)}".removesuffix("."),
        tuple(summary(judgement)),
        tuple(section for section in written if section.blocks),
        stamp,
    )
