"""The segments in which a model does clearly worse: among those named, and by a search."""

from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.bands import Bands, bands_of
from cvreport.data.table import is_text
from cvreport.metrics.metric import Metric
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores
from cvreport.stats.weakness import Sample, measure_of, p_value, shortfalls, skill_metric

MOST_LEVELS = 100
FEWEST_SEARCHED = 200  # rows
_MOST_PREDICTIONS, _MOST_COLUMNS = 20_000, 100
_NAMED_LEVEL, _SEARCH_LEVEL = 0.03, 0.015  # the second for each of two measures


@dataclass(frozen=True)
class Weakness:
    column: str
    value: str
    by: Metric


def _sample(score: ModelScores, bands: Bands) -> Sample:
    units = score.clusters.of_prediction
    return Sample(score.labelled, bands.of_row, units).take(np.flatnonzero(bands.of_row >= 0))


def among_named(scores: Scores, score: ModelScores, named: dict[str, Bands]) -> list[Weakness]:
    """By Holm's method. A band of the target is picked by its outcome, so it is never judged."""
    metric, tested, tests = skill_metric(score.labelled, scores.headline), [], 0
    for column, bands in named.items():
        if column != scores.table.target and len(bands.labels) > 1:
            sample = _sample(score, bands)
            tests += len(bands.labels) * (2 if metric else 1)
            for found in shortfalls(sample, metric):
                weakness = Weakness(
                    column, bands.labels[found.part], measure_of(found, score.labelled)
                )
                tested.append((p_value(sample, found), weakness))
    weak: dict[tuple[str, str], Weakness] = {}
    for rank, (p, weakness) in enumerate(sorted(tested, key=lambda pair: pair[0])):
        if p > _NAMED_LEVEL / (tests - rank):
            break
        weak.setdefault((weakness.column, weakness.value), weakness)
    return list(weak.values())


def searched_columns(scores: Scores, score: ModelScores) -> list[str]:
    frame, names = scores.table.frame, dict.fromkeys([*score.info.features, *scores.table.features])
    if scores.table.forecast:  # any other column's value is an outcome too
        names = dict.fromkeys(scores.table.forecast.known)
    few = (n for n in names if not is_text(frame[n]) or len(frame[n].cat.categories) <= MOST_LEVELS)
    return list(few)[:_MOST_COLUMNS]


def by_search(
    scores: Scores, score: ModelScores, columns: list[str]
) -> tuple[Weakness, Bands] | None:
    """The worst on one half of the units, if the other half confirms it; and its siblings."""
    rows, metric = score.held_out.splits.test.rows, skill_metric(score.labelled, scores.headline)
    some = np.random.default_rng(scores.seed).permutation(len(rows))[:_MOST_PREDICTIONS]
    units = score.clusters.of_prediction[some]
    labelled, found = score.labelled.take(some), []

    def half(bands: Bands, side: int) -> Ints:
        return np.flatnonzero((bands.of_row >= 0) & (units % 2 == side))

    for column in columns:
        bands = bands_of(scores.table.frame[column], rows[some])
        sample = Sample(labelled, bands.of_row, units)
        if len(bands.labels) > 1 and len(half(bands, 0)) and len(half(bands, 1)):
            first = sample.take(half(bands, 0))
            found += [(each, column, bands, sample) for each in shortfalls(first, metric)]
    for by in dict.fromkeys([metric, None]):
        if alike := [each for each in found if each[0].by is by]:
            worst, column, bands, sample = max(alike, key=lambda each: each[0].size)
            # The half that picked it overstates it, so the size is judged on both.
            whole = shortfalls(sample.take(np.flatnonzero(bands.of_row >= 0)), metric)
            matters = any((each.part, each.by) == (worst.part, by) for each in whole)
            if matters and p_value(sample.take(half(bands, 1)), worst) < _SEARCH_LEVEL:
                weakness = Weakness(column, bands.labels[worst.part], measure_of(worst, labelled))
                return weakness, bands_of(scores.table.frame[column], rows, rows[some])
    return None
