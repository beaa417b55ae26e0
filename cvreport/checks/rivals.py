"""A rule that needs no model, beside the baseline: in time, repeating the last known value."""

from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.clocks import panel_entity
from cvreport.checks.probe import Probe
from cvreport.data.table import Table, renumbered
from cvreport.metrics.metric import LabelledPrediction, Prediction
from cvreport.splits.checks import steps_between
from cvreport.stats.comparisons import Difference, difference
from cvreport.stats.estimates import Estimate, ModelScores, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code, count

_MOST_LAGS, _MOST_FEATURES = 60, 200
_HOLDS = 0.25  # a feature's distance from an earlier value, over the target's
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


class _Past:
    """The target's earlier values, by group. Rows that share a time count as their mean."""

    def __init__(self, table: Table, groups: Ints) -> None:
        self._span = int(table.steps.max()) + 1
        self._keys = groups * self._span + table.steps
        self._cells, place = np.unique(self._keys, return_inverse=True)
        self._values = np.bincount(place, table.y) / np.bincount(place)

    def before(self, rows: Ints, lag: int) -> Floats:
        keys = self._keys[rows]
        at = np.searchsorted(self._cells, keys - lag, "right") - 1
        is_own = (at >= 0) & (self._cells[at] // self._span == keys // self._span)
        return np.where(is_own, self._values[at], np.nan)


def rival_of(scores: Scores, model: str) -> Rival | None:
    """Measured once."""
    if (key := f"the rival of {model}") not in scores.analyses:
        find = _plain_guess if scores.table.forecast else _last_value
        applies = scores.quoted.forward and not scores.table.classes
        score = scores.of(model)
        scores.analyses[key] = (
            find(scores, score) if applies and score[scores.headline].exists else None
        )
    rival: Rival | None = scores.analyses[key]
    return rival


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
    past = _Past(table, groups)
    column, held = _held(probe, past)
    tested = table.steps[splits.test.rows]
    spans = np.maximum.reduceat(tested, splits.test.offsets[:-1]) - np.minimum.reduceat(
        tested, splits.test.offsets[:-1]
    )
    # A model that is trained anew for every step has the last value among its training rows.
    is_retrained = not (spans.any() or score.info.outside or scores.quoted.whole_groups)

    def at(lag: int) -> Rival | None:
        values = past.before(splits.test.rows, lag)
        if len(kept := np.flatnonzero(~np.isnan(values))) < _LEAST_SHARE * len(values):
            return None
        rows = splits.test.rows[kept]
        clusters, theirs = (
            score.clusters.take(kept, rows),
            LabelledPrediction.of(table, rows, Prediction(values[kept])),
        )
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
    table = probe.table
    if table.groups is not None:
        return table.group, table.groups
    shares_times = table.time and table.steps[-1] + 1 < len(table)
    if table.time and shares_times and (name := panel_entity(probe, table.time)):
        return name, renumbered(table.frame[name].factorize()[0])
    return None, 0 * table.steps


def _held(probe: Probe, past: _Past) -> tuple[str | None, int]:
    """The feature that holds the latest of the earlier values, in any unit, and that lag."""
    rows, names = probe.sample(), probe.numeric_features[:_MOST_FEATURES]
    features = np.array([probe.values(name, rows) for name in names]).T
    is_filled = ~np.isnan(features)
    for lag in range(1, _MOST_LAGS + 1 if names else 0):
        earlier = past.before(rows, lag)
        both = is_filled & ~np.isnan(earlier)[:, None]
        sizes = np.maximum(both.sum(0), 1)
        a, b = (
            np.where(both, each - np.where(both, each, 0).sum(0) / sizes, 0)
            for each in (features, earlier[:, None])
        )
        left = (b * b).sum(0) - (a * b).sum(0) ** 2 / np.maximum((a * a).sum(0), 1e-300)
        change = np.where(both, (probe.table.y[rows] - earlier)[:, None] ** 2, 0).sum(0)
        share = np.where(
            (sizes > len(rows) / 2) & (change > 0) & b.any(0), left / np.maximum(change, 1e-300), 1
        )
        if share.min() < _HOLDS**2:
            return names[share.argmin()], lag
    return None, 0
