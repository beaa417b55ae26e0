"""What the search inside each split chose, and how optimistic it was."""

from collections import Counter

from cvreport.analyses.analysis import Analysis, Nothing
from cvreport.blocks.blocks import Block, Grid, Heading, Paragraph, row
from cvreport.blocks.estimates import digits_of
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores
from cvreport.words import code, count


def _blocks(scores: Scores, _: Nothing) -> list[Block]:
    return [
        block for score in scores.ranked if score.info.settings for block in _tuning(scores, score)
    ]


def _tuning(scores: Scores, score: ModelScores) -> list[Block]:
    model, held_out, metric = score.info, score.held_out, scores.metrics[0]
    digits, estimate = digits_of(scores, metric).finer, score[metric]
    settings = [model.settings[chosen].text for chosen in held_out.chosen]
    (commonest, times), *_ = Counter(settings).most_common()
    inner = float(held_out.inner_scores.mean())
    optimism = metric.sign * (inner - estimate.value)
    reading = (
        f"so the search was optimistic by {digits(optimism)}"
        if optimism > 0
        else "so the search was not optimistic"
    )
    text = (
        f"Each split searched {count(len(model.settings), 'setting')} inside its own training "
        f"rows. {times:,} of {count(len(settings), 'split')} chose {code(commonest)}. The winners' "
        f"inner {metric.label} averaged {digits(inner)}, against {digits(estimate.value)} on "
        f"held-out rows, {reading}."
    )
    rows = tuple(
        row(str(at + 1), chosen, digits(held_out.inner_scores[at]), digits(estimate.folds[at]))
        for at, chosen in enumerate(settings[:15])
    )
    caption = (
        f"What {'each split' if len(rows) == len(settings) else f'the first {len(rows)} splits'} "
        f"of {code(score.resampling.name)} chose."
    )
    grid = Grid(caption, ("Split", "Setting", "Inner", "Held out"), rows, numeric=False)
    return [Heading(f"Tuning of {model.name}"), Paragraph(text), grid]


ANALYSIS = Analysis(record=Nothing, measure=Nothing.of, section="Models", blocks=_blocks)
