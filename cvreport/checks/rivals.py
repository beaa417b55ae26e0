"""A rule that needs no model, beside the baseline: in time, repeating the last known value."""

from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Ints
from cvreport.blocks.digits import Digits
from cvreport.checks.probe import Probe
from cvreport.checks.shifted import Past, holder
from cvreport.data.table import renumbered
from cvreport.metrics.metric import LabelledPrediction, Prediction
from cvreport.splits.checks import steps_between
from cvreport.stats.comparisons import Difference, difference
from cvreport.stats.estimates import Estimate, ModelScores, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code, count

_LEAST_SHARE = 0.5  # of the tested rows must have an earlier value


@dataclass(frozen=True)
class Rival:
    does: str  # as it follows "better than"
    own: Estimate  # the model's score on the same rows
    estimate: Estimate
    lead: Difference  # of the model
    is_available: bool  # the model plainly had all that the rule uses
    column: str | None = None  # the feature that holds it

    @property
    def is_unbeaten(self) -> bool:
        return self.lead.estimate <= 0 or (self.lead.has_interval and not self.lead.is_win)


def rival_of(scores: Scores, model: str) -> Rival | None:
    """Measured once for each model, and kept in `scores.analyses`."""
    if (key := f"the rival of {model}") not in scores.analyses:
        find = _plain_guess if scores.table.forecast else _last_value
        applies = scores.quoted.forward and not scores.table.classes
        score = scores.of(model)
        scores.analyses[key] = (
            find(scores, score) if applies and score[scores.headline].exists else None
        )
    rival: Rival | None = scores.analyses[key]
    return rival


def against_rival(scores: Scores, model: str, rival: Rival) -> str:
    digits = Digits.suiting(rival.own).finer
    how = "is worse than" if rival.lead.clear else "is not clearly better than"
    return (
        f"{code(model)} {how} {rival.does}: {scores.headline.label} {digits(rival.own.value)} "
        f"against {digits(rival.estimate.value)}."
    )


def _plain_guess(scores: Scores, score: ModelScores) -> Rival | None:
    """A forecast's baseline is naive already, and on mere noise a constant does better still."""
    metric = scores.headline
    guess = scores.of(scores.other_baselines[0].name)[metric]
    if not metric.sign * (guess.value - scores.guess.value) > 0:
        return None
    does = f"always predicting the training {scores.other_baselines[0].guess}"
    return Rival(does, score[metric], guess, difference(score[metric], guess), True)


def _last_value(scores: Scores, score: ModelScores) -> Rival | None:
    table, splits = scores.table, scores.quoted.splits
    probe = Probe(table, score.info.features, scores.seed)
    within, groups = _series(probe)
    past = Past(table, groups)
    column, held = holder(probe, past)
    tested = table.steps[splits.test.rows]
    starts = splits.test.offsets[:-1]
    spans = np.maximum.reduceat(tested, starts) - np.minimum.reduceat(tested, starts)
    # A model that is trained anew for every step has the last value among its training rows.
    is_retrained = not (spans.any() or score.info.outside or scores.quoted.whole_groups)

    def at(lag: int) -> Rival | None:
        values = past.before(splits.test.rows, lag)
        if len(kept := np.flatnonzero(~np.isnan(values))) < _LEAST_SHARE * len(values):
            return None
        rows = splits.test.rows[kept]
        clusters = score.clusters.take(kept, rows)
        theirs = LabelledPrediction.of(table, rows, Prediction(values[kept]))
        own, estimate = (
            pooled_estimate(scores.headline, each, clusters, 0)
            for each in (score.labelled.take(kept), theirs)
        )
        what = "the last value" if lag == 1 else f"the value of {count(lag, 'time step')} earlier"
        does = f"repeating {what}" + (f" of each {code(within)}" if within else "")
        found = Rival(
            does,
            own,
            estimate,
            difference(own, estimate),
            lag == held or is_retrained,
            column if lag == held else None,
        )
        return found if estimate.exists and own.exists else None

    latest = steps_between(splits, table.steps) + 1
    found = at(min(latest, held or latest))
    if found and found.is_unbeaten and held and not found.is_available and (older := at(held)):
        return older if older.is_unbeaten else found
    return found


def _series(probe: Probe) -> tuple[str | None, Ints]:
    """The groups, declared or not, and what they are called."""
    from cvreport.checks.clocks import panel_entity  # not when a spec is read

    table = probe.table
    if table.groups is not None:
        return table.group, table.groups
    shares_times = table.time and table.steps[-1] + 1 < len(table)
    if table.time and shares_times and (name := panel_entity(probe, table.time)):
        return name, renumbered(table.frame[name].factorize()[0])
    return None, 0 * table.steps
