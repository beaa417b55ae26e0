"""What a ranking means in rows: how many of those that the model rates highest are positive."""

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.analyses.decision_outcome import Outcome, asked_of, top_of_each
from cvreport.analyses.decision_rule import Decision
from cvreport.blocks.blocks import Block, Callout, Paragraph
from cvreport.blocks.estimates import class_name
from cvreport.metrics.ranking import leaning
from cvreport.records import Real, Record
from cvreport.stats.estimates import Range
from cvreport.stats.scores import Scores
from cvreport.words import code, percent

_SHARE = 0.1
_MOST_PREVALENCE = 0.7  # beyond it, nearly any tenth is mostly positive
_FEWEST_ROWS, _MOST_PREDICTIONS, _MOST_FOLDS = 200, 50_000, 30


class TopTenth(Range):
    """The share of positive rows among the 10% that the best model rates highest."""

    overall: Real
    """That share among all tested rows."""


class TopRows(Record):
    top_tenth: TopTenth | None = None
    """For two classes under a ranking metric, where the spec has no decision."""


def _measure(scores: Scores) -> TopRows:
    best, positive = scores.best, scores.table.positive
    if not best or positive is None or scores.headline.needs != "ranking" or asked_of(scores):
        return TopRows()
    if best.clusters.distinct_rows < _FEWEST_ROWS or scores.table.weight:
        return TopRows()
    splits = best.held_out.splits
    some = np.arange(0, len(best.labelled), len(best.labelled) // _MOST_PREDICTIONS + 1)
    labelled, clusters = best.labelled.take(some), best.clusters.take(some, splits.test.rows[some])
    is_by_fold = best[scores.headline].averaged and len(splits) <= _MOST_FOLDS
    folds = splits.test.owners[some] if is_by_fold else 0 * some
    score, is_positive = leaning(labelled.predicted, positive), labelled.truth == positive
    flags = top_of_each(score, labelled.weights, folds, _SHARE)
    outcome = Outcome(labelled, clusters, folds, score, is_positive, flags, np.zeros(0))
    found = outcome.estimates(Decision(capacity=_SHARE), scores.lost_skill(best.model))["precision"]
    return TopRows(top_tenth=TopTenth(overall=is_positive.mean(), **vars(Range.of(found))))


def _summary(scores: Scores, measured: TopRows) -> list[Block]:
    if (
        not (top := measured.top_tenth)
        or not top.low > top.overall
        or top.overall > _MOST_PREVALENCE
    ):
        return []
    lead = (
        f"Of the 10% of rows that the model rates highest, {percent(top.estimate)} are "
        f"{class_name(scores, scores.table.positive_class)}."
    )
    text = (
        f"That share is likely between {percent(top.low)} and {percent(top.high)}. Picking rows at "
        f"random gives {percent(top.overall)}."
    )
    return [Callout(lead, text, "good")]


def _blocks(scores: Scores, measured: TopRows) -> list[Block]:
    if not (top := measured.top_tenth):
        return []
    span = f" ({percent(top.low)} to {percent(top.high)})" if top.low <= top.high else ""
    text = (
        f"Of the 10% of held-out rows that {code(scores.ranked[0].model)} rates highest, "
        f"{percent(top.estimate)}{span} are {class_name(scores, scores.table.positive_class)}, "
        f"against {percent(top.overall)} of all."
    )
    return [Paragraph(text)]


ANALYSIS = Analysis(
    record=TopRows, measure=_measure, section="Predictions", blocks=_blocks, summary=_summary
)
