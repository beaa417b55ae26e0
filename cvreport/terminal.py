"""What `cvreport check` and `cvreport fit` print."""

from cvreport.blocks.digits import Digits
from cvreport.report.sections.findings import callout
from cvreport.report.text import as_text
from cvreport.spec.plan import Plan
from cvreport.spec.sizes import real_fits
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.quote import Verdict
from cvreport.words import code, count, displayed, names


def plan_text(plan: Plan) -> str:
    design, table = plan.design, plan.design.table
    positive = "" if table.positive is None else f", positive class {code(table.positive_class)}"
    lines = [
        f"{count(len(table), 'row')} and {count(len(table.features), 'feature')}; "
        f"{table.task} of {code(table.target)}{positive}.",
        *table.provenance.notes,
        f"Models: {names((learner.name for learner in plan.learners), most=50)}.",
        f"Metrics: {', '.join(metric.name for metric in design.metrics)}.",
        "Strategies:",
    ]
    for resampling in design.resamplings:
        fits = sum(real_fits(learner, table, resampling.splits) for learner in plan.learners)
        remarks = [count(len(resampling.splits), "split"), count(fits, "real fit")]
        remarks += ["added"] if resampling.added else []
        remarks += ["to be quoted"] if resampling is design.quoted else []
        remarks += [f"{leak} leak" for leak in resampling.leaks]
        lines.append(f"  {code(resampling.name)}: {', '.join(remarks)}")
    passed = f"{count(sum(check.passed for check in plan.audit.checked), 'check')} passed."
    if plan.audit.open_suspicions:
        passed += " `build` settles the rest with your own leading model."
    found = as_text(map(callout, plan.audit.findings)) + "\n" if plan.audit.findings else ""
    return "\n".join(map(displayed, lines)) + f"\n\n{found}{passed}"


def other_model(assessment: Assessment, verdict: Verdict) -> str:
    """The score of a model that the report does not quote."""
    estimate, scores = verdict.estimate, assessment.scores
    assert estimate
    digits = Digits.suiting(estimate)
    span = f"likely between {digits.span(estimate.low, estimate.high, word='and')}"
    if not estimate.jackknife:
        span = f"rough: {estimate.reason}"
    best = f" The report quotes another model, {code(scores.best.model)}." if scores.best else ""
    return (
        f"Quote {scores.headline.label} {digits(estimate.value)} ({span}) for the model "
        f"{code(verdict.model)}.{best}"
    )
