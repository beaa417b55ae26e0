"""What changed since an earlier run, and each model against itself."""

from cvreport.blocks.blocks import Block, Bullets, Grid, Heading, row
from cvreport.blocks.estimates import capital, digits_of, lead_cell
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.results import Against
from cvreport.words import code, listing


def _title(change: Against) -> str:
    if not (gain := change.gain) or not gain.has_interval:
        return "The two runs cannot be compared"
    if gain.clear:
        return f"The best score is clearly {'better' if gain.estimate > 0 else 'worse'}"
    return (
        "The best score moved within the noise" if gain.estimate else "The best score is the same"
    )


def changes(assessment: Assessment) -> list[Block]:
    if not (change := assessment.change) or not change.metric:
        return []
    metric = next(each for each in assessment.scores.metrics if each.name == change.metric)
    digits = digits_of(assessment.scores, metric).finer
    rows = tuple(
        row(
            each.model, digits(each.earlier), digits(each.now), lead_cell(each.gain, digits.of_gaps)
        )
        for each in change.models
    )
    caption = (
        f"{capital(metric.label)} of each model, against itself in the earlier run; plus is better."
    )
    said = [f"{each[0].upper()}{each[1:]}." for each in change.changes]
    alike: dict[tuple[str, ...], list[str]] = {}
    for each in (each for each in change.models if each.changes):
        alike.setdefault(tuple(each.changes), []).append(code(each.model))
    said += [f"{listing(models)}: {'; '.join(what)}." for what, models in alike.items()]
    nothing = "No change was found in the data, the features or the parameters that both runs list."
    grids = [Grid(caption, ("Model", "Earlier", "Now", "Change"), rows)] if rows else []
    return [Heading(_title(change)), Bullets(tuple(said or [nothing])), *grids]
