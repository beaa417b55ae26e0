"""All that is done with one split of a forecast: tuning, the fit, and its forecasts."""

from collections.abc import Iterator

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.fitting.failures import FitError
from cvreport.fitting.forecasting.forecaster import FittedForecaster
from cvreport.fitting.forecasting.history import History
from cvreport.fitting.learner import Learner
from cvreport.fitting.tuning import Outcome, attempt, choose
from cvreport.metrics.metric import Metric, Prediction
from cvreport.splits.origins import inner_origins
from cvreport.splits.splits import Splits

_TRAINING_FORECASTS = 2000


def history_of(table: Table, rows: Ints) -> History:
    steps = table.steps[rows]
    return History(table, int(steps[0]), int(steps[-1]), np.bincount(steps - steps[0]) > 0)


def reach_of(table: Table, splits: Splits) -> int:
    """The horizon, and any gap before it."""
    assert table.forecast and splits.ahead is not None
    return max(table.forecast.horizon, int(splits.ahead.max()))


def train_forecaster(
    learner: Learner, history: History, reach: int, metric: Metric, seed: int, threads: int
) -> tuple[FittedForecaster, int, float]:
    """The fitted model, the setting that tuning chose by `metric`, and its inner score."""
    table, chosen, inner_score = history.table, 0, np.nan
    assert table.forecast
    if learner.settings:
        gap = reach - table.forecast.horizon
        splits = inner_origins(table, history.since, history.until, gap, learner.tune_folds)
        if not len(splits):
            raise FitError("a training fold is too short to tune within")

        def trial(index: int) -> Iterator[Outcome]:
            split, earlier = splits.take([index]), history_of(table, splits.train(index))

            def predict(position: int) -> Prediction:
                return on_test(
                    FittedForecaster.fit(learner, position, earlier, reach, threads), earlier, split
                )

            return (attempt(position, predict, seed) for position in range(len(learner.chains)))

        chosen, inner_score = choose(learner, table, splits, metric, trial)
    return FittedForecaster.fit(learner, chosen, history, reach, threads), chosen, inner_score


def on_test(forecaster: FittedForecaster, history: History, split: Splits) -> Prediction:
    assert split.ahead is not None
    return forecaster.predict(history.table, history.since, split.test.rows, split.ahead)


def on_training(forecaster: FittedForecaster, history: History, rows: Ints) -> Prediction:
    """Some of the latest training rows, forecast as far ahead as test rows are. Others get NaN."""
    table, forecast = history.table, history.table.forecast
    assert forecast and table.series is not None
    back, horizon = history.until - table.steps[rows], forecast.horizon
    ahead, rounds = forecaster.reach - back % horizon, back // horizon
    is_recent = rounds <= rounds[max(0, len(rows) - _TRAINING_FORECASTS)]
    known = table.steps[rows] - ahead - history.since - history.starts[table.series[rows]] + 1
    some = np.flatnonzero(is_recent & (known >= forecast.depth))
    some = some[table.series[rows[some]] % (len(some) // _TRAINING_FORECASTS or 1) == 0]
    value, scale = np.full(len(rows), np.nan), np.full((len(rows), 2), np.nan)
    if len(some):
        made = forecaster.predict(table, history.since, rows[some], ahead[some])
        value[some], scale[some] = made.value, made.scale
    return Prediction(value, scale=scale)
