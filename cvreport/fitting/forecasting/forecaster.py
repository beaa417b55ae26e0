"""A regression model fitted on lags, and its forecasts from any origins."""

from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import Table
from cvreport.fitting.failures import FitError
from cvreport.fitting.forecasting.history import History, Recipe
from cvreport.fitting.forecasting.rules import by_rule
from cvreport.fitting.learner import FeatureSource, Learner
from cvreport.fitting.training import Fitted, fit
from cvreport.metrics.metric import Prediction
from cvreport.splits.resampling import Nesting


@dataclass(frozen=True)
class FittedForecaster:
    learner: Learner
    reach: int  # the most steps ahead
    with_month: bool = False
    log: tuple[float, float] | None = None  # the shift, and a stand-in for a later 0
    fitted: tuple[Fitted, ...] = ()  # one, or one for each step; none for a rule

    @staticmethod
    def fit(
        learner: Learner, setting: int, history: History, reach: int, threads: int = 1
    ) -> "FittedForecaster":
        forecast = history.table.forecast
        assert forecast
        if learner.guess:
            return FittedForecaster(learner, reach)
        least = float(np.nanmin(history.values))
        log = None if learner.log_shift is None else (float(least == 0), least)
        blank = FittedForecaster(learner, reach, history.has_months, log)
        values = blank._learnt(history)[1]
        leads = range(1, reach + 1) if forecast.method == "direct" else [1]
        return replace(
            blank,
            fitted=tuple(blank._fit(setting, history, values, lead, threads) for lead in leads),
        )

    def _learnt(self, history: History) -> tuple[Floats, Floats]:
        """The levels on the model's scale, and what it learns: those, or their changes."""
        assert history.table.forecast
        levels = history.values
        if self.log:
            levels = np.log(np.where(levels + self.log[0] <= 0, self.log[1], levels) + self.log[0])
        is_change = history.table.forecast.difference
        return levels, np.diff(levels, prepend=levels[:, :1]) if is_change else levels

    def _source(
        self, history: History, series: Ints, steps: Ints, lags: list[Floats], lead: int
    ) -> FeatureSource:
        assert history.table.forecast
        reach = lead if history.table.forecast.method == "direct" else self.reach
        recipe = Recipe(self.learner.features, reach, self.with_month)
        learner = replace(self.learner, log_shift=None)
        if learner.preprocess:
            return FeatureSource(learner, recipe.for_encoding(history, series, steps, lags), {})
        frame, rules = recipe.as_frame(history, series, steps, lags)
        return FeatureSource(replace(learner, features=tuple(frame)), frame, rules)

    def _fit(
        self, setting: int, history: History, values: Floats, lead: int, threads: int
    ) -> Fitted:
        table, forecast = history.table, history.table.forecast
        assert forecast
        is_example = (
            history.is_seen
            & history.taught
            & (np.arange(values.shape[1]) >= history.starts[:, None] + forecast.depth + lead - 1)
        )
        if forecast.difference:  # or it would be the change over several steps
            is_example[:, 1:] &= history.is_seen[:, :-1]
        series, steps = np.nonzero(is_example)
        if not len(steps):
            raise FitError("no series of a training fold is longer than the lags")
        places = series * values.shape[1] + steps - lead + 1
        lags = [values.take(places - lag) for lag in forecast.lags]
        source, rows = self._source(history, series, steps, lags, lead), np.arange(len(steps))
        weights = None if table.weights is None else table.weights[history.rows(series, steps)]
        examples = replace(table, y=values[series, steps], weights=weights)
        return fit(
            source.learner,
            setting,
            *source.training(examples, rows, Nesting(), 0),
            examples,
            rows,
            threads,
        )

    def predict(self, table: Table, since: int, rows: Ints, ahead: Ints) -> Prediction:
        """Each row from the origin that lies so many steps before it."""
        assert table.series is not None
        series, origins = table.series[rows], table.steps[rows] - ahead - since
        history = History(table, since, since + int(origins.max()))
        if self.learner.guess:
            value = by_rule(self.learner.guess, history, series, origins, ahead)
        else:
            pairs, place = np.unique(origins * len(history.starts) + series, return_inverse=True)
            furthest = np.zeros(len(pairs), dtype=int)
            np.maximum.at(furthest, place, ahead)
            paths = self._paths(history, *np.divmod(pairs, len(history.starts))[::-1], furthest)
            value = paths[place, ahead - 1]
        if not np.isfinite(value).all():
            raise FitError("its forecasts grew past all bounds")
        return Prediction(value, scale=history.scale(series, origins))

    def _paths(self, history: History, series: Ints, origins: Ints, furthest: Ints) -> Floats:
        """A line for each series and origin, with a column for each step ahead."""
        forecast = history.table.forecast
        assert forecast
        levels, values = self._learnt(history)
        depth = forecast.depth
        lags = np.array(forecast.lags)
        # All that a path reads of the target is copied here, and ends at its origin.
        past = values[series[:, None], np.maximum(origins[:, None] + np.arange(1 - depth, 1), 0)]
        paths = np.hstack([past, np.zeros((len(series), furthest.max()))])
        for lead in range(1, furthest.max() + 1):
            some, is_direct = np.flatnonzero(furthest >= lead), forecast.method == "direct"
            fitted, now = self.fitted[lead - 1 if is_direct else 0], depth + lead - 1
            known = list(paths[some, ((depth if is_direct else now) - lags)[:, None]])
            source = self._source(history, series[some], origins[some] + lead, known, lead)
            paths[some, now] = fitted.predict(
                source.rows(np.arange(len(some)), fitted.encoder)
            ).value
        made = paths[:, depth:]
        if forecast.difference:
            made = levels[series, origins][:, None] + made.cumsum(1)
        return np.exp(made) - self.log[0] if self.log else made
