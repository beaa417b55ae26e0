"""Summaries of held-out predictions. They are binned, so that none shows a row of the data."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.metrics.metric import Outcomes
from cvreport.metrics.ranking import class_scores
from cvreport.table.table import renumbered

_FEWEST_IN_A_BIN = 15


def confusion(outcomes: Outcomes) -> Floats:
    """True classes by predicted ones."""
    size = outcomes.classes
    cells = outcomes.truth * size + outcomes.said.value
    return np.bincount(cells, outcomes.weights, size * size).reshape(size, size).astype(float)


def roc_curve(outcomes: Outcomes, points: int = 150) -> tuple[Floats, Floats]:
    assert outcomes.positive is not None
    scores = class_scores(outcomes, outcomes.positive)
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    is_positive = outcomes.truth[order] == outcomes.positive
    rates = [
        np.append(0, (outcomes.weights[order] * side).cumsum()[ends])
        for side in (~is_positive, is_positive)
    ]
    false, true = (rate / rate[-1] for rate in rates)
    kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, points)).clip(0, len(ends)))
    return false[kept], true[kept]


def _bins(values: Floats, distinct_rows: int) -> Ints:
    count = int(np.clip(distinct_rows // _FEWEST_IN_A_BIN, 1, 10))
    edges = np.quantile(values, np.arange(1, count) / count)
    return renumbered(np.searchsorted(edges, values))


def _means(values: Floats, bins: Ints, weights: Floats) -> Floats:
    return np.bincount(bins, values * weights) / np.maximum(np.bincount(bins, weights), 1e-300)


def calibration(outcomes: Outcomes, distinct_rows: int) -> tuple[Floats, Floats, float]:
    """Predicted and observed shares of the positive class, and their mean distance."""
    assert outcomes.said.proba is not None
    proba, weights = outcomes.said.proba[:, outcomes.positive], outcomes.weights
    bins = _bins(proba, distinct_rows)
    said, seen = (_means(v, bins, weights) for v in (proba, outcomes.truth == outcomes.positive))
    return said, seen, float(np.average(np.abs(said - seen), weights=np.bincount(bins, weights)))


def residuals(outcomes: Outcomes, distinct_rows: int) -> tuple[Floats, Floats]:
    """By predicted value, the 10th, 50th and 90th percentile of truth minus prediction."""
    said = outcomes.said.value
    bins, errors = _bins(said, distinct_rows), outcomes.truth - said
    spread = [np.quantile(errors[bins == each], [0.1, 0.5, 0.9]) for each in range(bins.max() + 1)]
    return _means(said, bins, np.ones(len(said))), np.transpose(spread)
