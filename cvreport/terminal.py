"""What `cvreport check` prints."""

from cvreport.findings.judgement import worst_first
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
