"""Whether a model does clearly worse in one part of the rows than in the other parts.

A ranking score falls inside every band of a strong feature, and some rows are hard for any model.
So a part is set beside its siblings, each judged against its own guess, and never beside the whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Array, Floats, Ints
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.stats.clusters import FEWEST_CLUSTERS
from cvreport.stats.estimates import in_squared_loss

_LEAST_LOST = 0.4  # of the siblings' lead over guessing
_LEAST_DEFICIT = {"roc_auc": 0.05, "r2": 0.1}
_MORE_ERROR, _LESS_SKILL = 1.25, 0.1
_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 15, 5
_DEPENDENCE = 1.25  # on the variance, for the training rows that folds share


@dataclass(frozen=True)
class Sample:
    """Held-out predictions, with the part and the independent unit of each."""

    labelled: LabelledPrediction
    parts: Ints  # from 0
    units: Ints

    def take(self, kept: Ints) -> "Sample":
        return Sample(self.labelled.take(kept), self.parts[kept], self.units[kept])


@dataclass(frozen=True)
class Shortfall:
    part: int
    by: Metric | None  # None for the row error
    size: float  # roughly in standard errors, to choose the likeliest


def skill_metric(labelled: LabelledPrediction, headline: Metric) -> Metric | None:
    """A score that every part has on one scale, whatever its base rate or spread."""
    is_ranked = labelled.classes == 2 or (labelled.classes and labelled.predicted.proba is None)
    if is_ranked and not METRICS["roc_auc"].obstacle(labelled.predicted):
        return METRICS["roc_auc"]
    return headline if headline.name == "r2" else None


def _errors(labelled: LabelledPrediction) -> tuple[Floats, Floats]:
    """The truth as points, and each row's squared distance from it."""
    _, truth, (predicted,) = in_squared_loss(labelled)
    return truth, ((predicted - truth) ** 2).sum(1)


def _typical_sibling(values: Floats, sizes: Array, part: int) -> float:
    others = (np.arange(len(values)) != part) & ~np.isnan(values) & (sizes > 0)
    if not others.any():
        return np.nan
    return float(np.quantile(values[others], 0.5, weights=sizes[others], method="inverted_cdf"))


def shortfalls(sample: Sample, metric: Metric | None) -> Iterator[Shortfall]:
    """The parts that are worse by enough to matter. It is not yet known whether by chance."""
    labelled, parts, count = sample.labelled, sample.parts, int(sample.parts.max()) + 1
    rows, sizes = np.bincount(parts), np.bincount(parts, labelled.weights)
    large = np.flatnonzero(
        (rows >= _FEWEST_ROWS) & (rows <= len(parts) - _FEWEST_ROWS) & (sizes > 0)
    )
    if metric:
        own, evidence = metric.each(labelled, parts, count), rows
        if labelled.classes:
            cells = np.bincount(
                parts * labelled.classes + labelled.truth, minlength=count * labelled.classes
            )
            evidence = cells.reshape(count, -1).min(1)
        own[evidence < _FEWEST_OF_A_CLASS] = np.nan
        chance, least = 0.5 if labelled.classes else 0, _LEAST_DEFICIT[metric.name]
        for part in large.tolist():
            usual = _typical_sibling(own, sizes, part)
            if (
                usual - own[part] > max(least, _LEAST_LOST * (usual - chance))
                and usual > chance + least
            ):
                yield Shortfall(part, metric, (usual - own[part]) * np.sqrt(evidence[part]))
    if metric and labelled.classes and labelled.predicted.proba is None:
        return  # labels go wrong most near the boundary, whatever the model
    truth, squared = _errors(labelled)
    truth = truth - truth.mean(0)

    def means(values: Floats) -> Floats:
        return np.bincount(parts, labelled.weights * values) / np.maximum(sizes, 1e-300)

    spread = sum(means(each**2) - means(each) ** 2 for each in truth.T)
    skill = 1 - means(squared) / np.where(spread > 1e-9 * truth.var(0).sum(), spread, np.nan)
    errors = means(squared if labelled.classes else np.sqrt(squared))
    for part in large.tolist():
        rest = (errors @ sizes - errors[part] * sizes[part]) / max(
            sizes.sum() - sizes[part], 1e-300
        )
        is_behind = _typical_sibling(skill, sizes, part) - skill[part] > _LESS_SKILL
        if errors[part] > _MORE_ERROR * rest and is_behind:
            yield Shortfall(part, None, (1 - rest / errors[part]) * np.sqrt(rows[part]))


def p_value(sample: Sample, found: Shortfall) -> float:
    """One-sided, by a jackknife over the units."""
    from scipy.special import stdtr

    labelled, is_inside = sample.labelled, sample.parts == found.part
    present, units = np.unique(sample.units, return_inverse=True)
    df = min(len(np.unique(units[side])) for side in (is_inside, ~is_inside)) - 1
    if df < FEWEST_CLUSTERS - 1:
        return 1
    multiples = np.vstack([np.ones(len(present)), 1 - np.eye(len(present))])

    def scored(metric: Metric, kept: Ints) -> Floats:
        return metric.sign * metric.reweighted(labelled.take(kept), units[kept], multiples)

    metric = measure_of(found, labelled)
    siblings = sample.parts if found.by else is_inside.astype(int)
    others = [np.flatnonzero(siblings == each) for each in np.unique(siblings[~is_inside])]
    each = np.array([scored(metric, kept) for kept in others])
    shares = np.array([labelled.weights[kept].sum() for kept in others]) * ~np.isnan(each).any(1)
    if not shares.any():
        return 1
    gaps = shares @ np.nan_to_num(each) / shares.sum() - scored(metric, np.flatnonzero(is_inside))
    error = np.sqrt(_DEPENDENCE * (len(present) - 1) * gaps[1:].var())
    return float(stdtr(df, -gaps[0] / error)) if error > 0 else 1


def measure_of(found: Shortfall, labelled: LabelledPrediction) -> Metric:
    if found.by or not labelled.classes:
        return found.by or METRICS["mae"]
    return METRICS["accuracy" if labelled.predicted.proba is None else "brier"]
