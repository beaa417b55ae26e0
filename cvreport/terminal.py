"""What `cvreport check` and `cvreport fit` print."""

from cvreport.findings.digits import Digits
from cvreport.findings.judgement import Judgement, worst_first
from cvreport.findings.verdict import Verdict
from cvreport.plan.plan import Plan, real_fits
from cvreport.report.sections.findings import callout
from cvreport.report.text import as_text
from cvreport.words import code, count, displayed, names


def plan_text(plan: Plan) -> str:
    table = plan.table
    positive = (
        "" if table.positive is None else f", positive class {code(table.classes[table.positive])}"
    )
    lines = [
        f"{count(len(table), 'row')} and {count(len(table.features), 'feature')}; "
        f"{table.task} of {code(table.target)}{positive}.",
        *table.notes,
        f"Models: {names((recipe.name for recipe in plan.recipes), most=50)}.",
        f"Metrics: {', '.join(metric.name for metric in plan.metrics)}.",
        "Strategies:",
    ]
    for scheme in plan.schemes:
        fits = sum(real_fits(recipe, table, scheme.splits) for recipe in plan.recipes)
        remarks = [count(len(scheme.splits), "split"), count(fits, "real fit")]
        remarks += ["added"] * scheme.added + ["to be quoted"] * (scheme is plan.quoted)
        remarks += [f"{leak} leak" for leak in scheme.leaks]
        lines.append(f"  {code(scheme.name)}: {', '.join(remarks)}")
    findings = [callout(finding) for finding in worst_first(plan.checked)]
    passed = f"{count(sum(check.passed for check in plan.checked), 'check')} passed."
    return (
        "\n".join(map(displayed, lines))
        + "\n\n"
        + (as_text(findings) + "\n") * bool(findings)
        + passed
    )


def other_model(judgement: Judgement, verdict: Verdict) -> str:
    """The score of a model that the report does not quote."""
    estimate, study = verdict.estimate, judgement.study
    assert estimate
    digits = Digits.suiting(estimate)
    span = f"likely between {digits(estimate.low)} and {digits(estimate.high)}"
    if estimate.doubt or not estimate.spread:
        span = f"rough: {estimate.doubt.because if estimate.doubt else estimate.reason}"
    best = f" The report quotes another model, {code(study.best.model)}." if study.best else ""
    return (
        f"Quote {study.headline.label} {digits(estimate.value)} ({span}) for the model "
        f"{code(verdict.model)}.{best}"
    )
