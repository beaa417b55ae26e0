"""What the search inside each split chose, and how optimistic it was."""

import re
from collections import Counter

from cvreport.analyses.analysis import Analysis, Nothing
from cvreport.analyses.fold_text import listed_splits
from cvreport.blocks.blocks import Block, Details, Grid, Heading, Paragraph, row
from cvreport.blocks.estimates import digits_of
from cvreport.checks.finding import Answer, Check, Finding
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores
from cvreport.words import code, count

_FEWEST_VALUES = 3  # of two, one is always at an edge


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
        "rows. The winners' "
        f"inner {metric.label} averaged {digits(inner)}, against {digits(estimate.value)} on "
        f"held-out rows, {reading}."
    )
    shown = listed_splits(scores.ranked[0][scores.headline].folds)
    rows = tuple(
        row(str(at + 1), chosen, digits(held_out.inner_scores[at]), digits(estimate.folds[at]))
        for at, chosen in enumerate(settings)
        if at in shown
    )
    caption = (
        f"What {'each split' if len(rows) == len(settings) else f'{len(rows)} splits'} "
        f"of {code(score.resampling.name)} chose."
    )
    grid = Grid(caption, ("Split", "Setting", "Inner", "Held out"), rows, numeric=False)
    title = (
        f"For {code(model.name)}, {times:,} of {count(len(settings), 'split')} chose "
        f"{code(commonest)}"
    )
    return [Heading(title), Paragraph(text), Details("What each split chose", (grid,))]


def _edges(scores: Scores) -> Answer:
    if not (tuned := [score for score in scores.ranked if score.info.settings]):
        return None
    return [
        found
        for score in tuned
        for name in score.info.settings[0].params
        if (found := _edge(score, name))
    ]


def _edge(score: ModelScores, name: str) -> Finding | None:
    tried = [each.params[name] for each in score.info.settings]
    if not all(type(each) in (int, float) for each in tried) or len(set(tried)) < _FEWEST_VALUES:
        return None
    chosen = [tried[at] for at in score.held_out.chosen]
    for side, end in (("lowest", min(tried)), ("highest", max(tried))):
        # A share ends at 1, a count starts there, and nothing lies below 0.
        is_limit = end == 0 or (
            end == 1
            and (side == "highest") == (type(min(tried)) is float)
            and not _is_penalty(name)
        )
        if 2 * chosen.count(end) > len(chosen) and not is_limit:
            seen = (
                f"For {code(score.model)}, {chosen.count(end):,} of {count(len(chosen), 'split')} "
                f"chose the {side} {code(name)} that was tried, {end:g}."
            )
            return Finding("info", seen, "A value beyond it may do better, so extend the grid.")
    return None


def _is_penalty(name: str) -> bool:
    return bool(re.search(r"alpha|lambda|gamma|(^|_)C$", name))


ANALYSIS = Analysis(
    record=Nothing,
    measure=Nothing.of,
    section="Models",
    blocks=_blocks,
    checks=[
        Check(
            "grid-edge",
            "No tuned number mostly lies at the edge of its grid",
            _edges,
            cannot_see="A better value between two that were tried",
        )
    ],
)
