"""Each strategy in detail: the size and the scores of its splits, and its score by period."""

from collections.abc import Callable

import numpy as np

from cvreport.analyses import fold_text
from cvreport.analyses.analysis import Analysis
from cvreport.analyses.diagram import drawn_splits, time_label
from cvreport.analyses.fold_records import Periods, ShownSplits, SplitRow, StrategySplits
from cvreport.arrays import Floats
from cvreport.blocks.estimates import focus, model_order
from cvreport.checks.leaky_splits import LEAK_CHECKS
from cvreport.data.table import Table
from cvreport.splits.resampling import Resampling
from cvreport.stats.scores import Scores

_MOST_SHARES = 4
_FEWEST_FOR_SHARES = 3  # test rows; with fewer, a share would show single rows
_SUMMARIES: dict[str, Callable[[Floats], float]] = {"min": np.min, "mean": np.mean, "max": np.max}


def _measure(scores: Scores) -> ShownSplits:
    if not scores.saw_training and scores.quoted.kind != "predefined":
        return ShownSplits()  # the splits served only the baseline
    return ShownSplits(splits=[_of_strategy(scores, each) for each in scores.resamplings])


def _of_strategy(scores: Scores, resampling: Resampling) -> StrategySplits:
    splits, table = resampling.splits, scores.table
    listed = {each.name for each in scores.models}
    if table.forecast:
        listed.add(scores.baseline.name)
    models = [m for m in model_order(scores) if m in listed] or model_order(scores)
    estimates = {model: scores.of(model, resampling)[scores.headline] for model in models}
    sizes, shares = (splits.test.sizes, splits.train_sizes), _class_shares(table, resampling)

    def row_of(pick: Callable[[Floats], float], start: str | None = None) -> SplitRow:
        return SplitRow(
            test_rows=pick(1.0 * sizes[0]),
            train_rows=pick(1.0 * sizes[1]),
            class_shares={name: pick(each) for name, each in shares.items()},
            test={model: pick(each.folds) for model, each in estimates.items()},
            train={model: pick(each.train_folds) for model, each in estimates.items()},
            tested_from=start,
        )

    def of_split(at: int) -> SplitRow:
        start = time_label(table, splits.test[at].min()) if resampling.forward else None
        return row_of(lambda values: values[at], start)

    def of_all(summary: Callable[[Floats], float]) -> SplitRow:
        return row_of(lambda v: summary(v[~np.isnan(v)]) if np.isfinite(v).any() else np.nan)

    shown = {*fold_text.listed_splits(estimates[models[0]].folds), *drawn_splits(resampling)}
    fitted = [each for each in scores.all_models if not each.outside]
    exact = [int(scores.of(each.name, resampling).held_out.exact.sum()) for each in fitted]
    return StrategySplits(
        strategy=resampling.name,
        fits=sum((len(splits) - n) * m.fits_each_split for n, m in zip(exact, fitted, strict=True)),
        exact_solutions=sum(exact),
        shown={at + 1: of_split(at) for at in sorted(shown)},
        summary={name: of_all(each) for name, each in _SUMMARIES.items() if len(splits) > 1},
        periods=_periods(scores, resampling),
    )


def _periods(scores: Scores, resampling: Resampling) -> Periods | None:
    metric, own = scores.headline, focus(scores, resampling)
    period, periods = own.clusters.of_prediction, own.clusters.count
    is_alike = periods == focus(scores, scores.quoted).clusters.count
    if not (resampling.forward and is_alike and periods > 1 and own[metric].exists):
        return None
    starts = resampling.splits.test.rows[np.unique(period, return_index=True)[1]]
    models = dict.fromkeys([*(each.model for each in scores.ranked[:3]), scores.baseline.name])
    shown = [s for model in models if (s := scores.shown(model, resampling))[metric].exists]
    values = {each.model: metric.each(each.labelled, period, periods).tolist() for each in shown}
    if np.isnan(values[shown[0].model]).all():
        return None
    return Periods(starts=[time_label(scores.table, row) for row in starts], scores=values)


def _class_shares(table: Table, resampling: Resampling) -> dict[str, Floats]:
    """In each split's test rows: the positive class, or a few classes, or the rarest of many."""
    tests, labels = resampling.splits.test, list(range(len(table.classes)))
    if tests.sizes.mean() < _FEWEST_FOR_SHARES:
        return {}
    if table.positive is not None or len(labels) > _MOST_SHARES:
        labels = [int(table.class_counts.argmin()) if table.positive is None else table.positive]
    return {
        table.classes[label]: np.bincount(tests.owners, table.y[tests.rows] == label) / tests.sizes
        for label in labels
    }


ANALYSIS = Analysis(
    record=ShownSplits,
    measure=_measure,
    section="The splits",
    blocks=fold_text.blocks,
    checks=LEAK_CHECKS,
)
