"""What the search inside each split chose, and how optimistic it was."""

from collections import Counter

from cvreport.report.blocks import Block, Grid, Heading, Paragraph, row
from cvreport.report.sections.common import (
    digits_of,
)
from cvreport.report.settings import setting_text
from cvreport.stats.estimates import Score
from cvreport.stats.study import Study
from cvreport.words import code, count


def tuning(study: Study, score: Score) -> list[Block]:
    recipe, predictions, metric = score.recipe, score.predictions, study.plan.metrics[0]
    if not recipe.options.tune:
        return []
    digits, estimate = digits_of(study, metric).finer, score[metric]
    settings = [setting_text(recipe.candidates[chosen].settings) for chosen in predictions.chosen]
    (commonest, times), *_ = Counter(settings).most_common()
    inner = float(predictions.inner_scores.mean())
    optimism = metric.sign * (inner - estimate.value)
    reading = (
        f"so the search was optimistic by {digits(optimism)}"
        if optimism > 0
        else "so the search was not optimistic"
    )
    text = (
        f"Each split searched {count(len(recipe.candidates), 'setting')} inside its own training "
        f"rows. {times:,} of {count(len(settings), 'split')} chose {code(commonest)}. The winners' "
        f"inner {metric.label} averaged {digits(inner)}, against {digits(estimate.value)} on "
        f"held-out rows, {reading}."
    )
    rows = tuple(
        row(str(at + 1), chosen, digits(predictions.inner_scores[at]), digits(estimate.folds[at]))
        for at, chosen in enumerate(settings[:15])
    )
    caption = (
        f"What {'each split' if len(rows) == len(settings) else f'the first {len(rows)} splits'} "
        f"of {code(score.scheme.name)} chose."
    )
    grid = Grid(caption, ("Split", "Setting", "Inner", "Held out"), rows, numeric=False)
    return [Heading(f"Tuning of {recipe.name}"), Paragraph(text), grid]
