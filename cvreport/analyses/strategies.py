"""Each strategy's bias and variance, as measured in this run."""

import math

import numpy as np

from cvreport.analyses import bias_variance, strategy_text
from cvreport.analyses.analysis import Analysis
from cvreport.analyses.strategy_records import Strategies, StrategyResult
from cvreport.blocks.estimates import (
    focus,
)
from cvreport.metrics.metric import Metric
from cvreport.stats.estimates import ModelScores, mean_of_known
from cvreport.stats.scores import Scores


def _measure(scores: Scores) -> Strategies:
    best = next(iter(scores.ranked_fitted), None)
    diagnosis, results = best and bias_variance.ANALYSIS.of(scores).of(best.model), []
    for each in scores.resamplings:
        trained = float(each.splits.distinct_train_sizes.mean())
        # In time, the curve is of the latest rows, and says nothing about random ones.
        curve = diagnosis if each.forward or not scores.table.ordered else None
        score = focus(scores, each)
        own = score[scores.headline]
        result = StrategyResult(
            interval_width=own.high - own.low,
            name=each.name,
            type=each.type,
            added=each.added,
            leaks=list(each.leaks),
            train_rows=trained,
            tested_rows=score.clusters.distinct_rows,
            pessimism=curve.pessimism(len(scores.table), trained) if curve else None,
            optimism=scores.optimism(best.model, each) if best and each.leaks else math.nan,
            seed_movement=_seed_movement(score, scores.headline) if best else math.nan,
        )
        results.append(result)
    return Strategies(strategies=results)


def _seed_movement(score: ModelScores, metric: Metric) -> float:
    """The standard deviation of the estimate over seeds, from its own repeats. Else NaN."""
    splits, estimate = score.resampling.splits, score[metric]
    if splits.repeats < 2 or not estimate.exists:
        return math.nan
    if estimate.averaged:
        repeats = np.array(
            [mean_of_known(each) for each in np.split(estimate.folds, splits.repeats)]
        )
    else:
        owners = splits.test.owners // (len(splits) // splits.repeats)
        repeats = metric.each(score.labelled, owners, splits.repeats)
    known = repeats[~np.isnan(repeats)]
    return float(known.std(ddof=1) / math.sqrt(len(known))) if len(known) > 1 else math.nan


ANALYSIS = Analysis(
    record=Strategies,
    measure=_measure,
    section="Strategies",
    blocks=strategy_text.blocks,
    summary=strategy_text.summary,
)
