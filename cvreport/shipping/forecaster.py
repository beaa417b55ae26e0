"""A forecaster trained on all rows. Its file names no class of cvreport's but this one."""

import pickle
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Ints
from cvreport.data.forecast import Forecast
from cvreport.data.frequency import Frequency
from cvreport.data.reading.later import LaterRows, read_later
from cvreport.data.reading.rules import ColumnRule, rule_from_plain, rules_to_plain
from cvreport.data.table import Provenance, Table, is_text
from cvreport.errors import refusal
from cvreport.fitting.forecasting.forecaster import FittedForecaster
from cvreport.fitting.learner import Learner
from cvreport.fitting.preprocessing import Encoder
from cvreport.fitting.training import Fitted
from cvreport.imports import portable
from cvreport.metrics.metric import Prediction
from cvreport.shipping.continuation import Continuation, continued, faults_in
from cvreport.stats.step_ranges import StepRule
from cvreport.words import code, count, names

FORMAT = 1
_KEPT = ("name", "features", "preprocess", "scale", "guess")


class Forecaster:
    """The next steps of one series or many.

    `cvreport fit` saves one for a spec with `forecast`, and `joblib.load` opens it. It holds the
    training values of its columns, since a forecast continues them.
    """

    __module__ = "cvreport"

    def __init__(self, recipe: dict[str, Any]) -> None:
        self.recipe = recipe

    def predict(self, data: Any = None, force: bool = False) -> pd.DataFrame:
        """Forecast from the last known value.

        Parameters
        ----------
        data : pandas or polars DataFrame, optional
            Newer rows with the target, which move the origin on; and rows without it, for the
            dates to forecast. Those are needed only where columns are `known`.
        force : bool, default False
            Forecast despite a broken column.

        Returns
        -------
        DataFrame
            The series and the date, `step`, `prediction`, and `low` and `high` for a 90% range.

        Raises
        ------
        Refused
            If a column is broken, or the dates do not continue the history.
        """
        return self.forecast(None if data is None else self.read(data), force)[0]

    def __repr__(self) -> str:
        return f"Forecaster({self.recipe['name']!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "recipe": self.recipe}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > FORMAT:
            raise ValueError("a later cvreport saved this model. Upgrade cvreport to load it.")
        self.recipe = state["recipe"]
        _ = self._fitted  # so that a missing library shows on loading

    @property
    def column_rules(self) -> dict[str, ColumnRule]:
        """How each column is read."""
        return {name: rule_from_plain(rule) for name, rule in self.recipe["rules"].items()}

    @cached_property
    def history(self) -> Table:
        """The training table. This and the methods below are for cvreport's own commands."""
        recipe, settings = self.recipe, self.recipe["forecast"]
        frame = pd.DataFrame(
            {
                n: pd.Categorical.from_codes(*c) if isinstance(c, tuple) else c
                for n, c in recipe["columns"].items()
            }
        )
        return Table(
            frame=frame,
            task="regression",
            y=frame[recipe["target"]].to_numpy(),
            labels=np.zeros(0),
            forecast=Forecast(**settings | {"frequency": Frequency(**settings["frequency"])}),
            provenance=Provenance(np.arange(len(frame)), 0 * recipe["steps"], self.column_rules),
            **{key: recipe[key] for key in ("target", "time", "group_columns", "steps", "series")},
        )

    @cached_property
    def _fitted(self) -> FittedForecaster:
        recipe = self.recipe
        learner = Learner(
            chains=(pickle.loads(recipe["chain"]),), **{key: recipe[key] for key in _KEPT}
        )
        each = (
            Fitted(**one | {"encoder": one["encoder"] and Encoder(**one["encoder"])})
            for one in pickle.loads(recipe["fitted"])
        )
        return FittedForecaster(
            learner, recipe["reach"], recipe["with_month"], recipe["log"], tuple(each)
        )

    def read(self, data: Any, settings: Mapping[str, Any] = {}) -> LaterRows:
        return read_later(data, self.column_rules, self.recipe["layout"] | dict(settings))

    def faults(self, rows: LaterRows) -> dict[str, str]:
        """A sentence for each column that cannot be used as it is."""
        history, found = self.history, dict(faults_in(rows, self.history))
        assert history.forecast
        has_values = rows.frame[history.target].notna().any()
        for name in self.recipe["features"]:
            if name in rows.absent and (has_values or name in history.forecast.known):
                found[name] = "is not in the table."
            elif name in history.forecast.known and history.frame[name].notna().mean() > 0.5:
                blank = rows.frame[name].isna()[rows.frame[history.target].isna()]
                if blank.any():
                    found[name] = f"is blank on {count(int(blank.sum()), 'row')} to be forecast."
        return {name: f"{code(name)} {text}" for name, text in found.items()}

    def predict_rows(self, table: Table, rows: Ints, ahead: Ints) -> Prediction:
        """A level that training never had counts as missing."""
        levels = {n: c.cat.categories for n, c in self.history.frame.items() if is_text(c)}
        frame = table.frame.assign(
            **{n: table.frame[n].cat.set_categories(known) for n, known in levels.items()}
        )
        origin, window = int((table.steps[rows] - ahead).min()), self.recipe["window"]
        since = max(0, origin + 1 - window) if window else 0
        return self._fitted.predict(replace(table, frame=frame), since, rows, ahead)

    def forecast(
        self, rows: LaterRows | None, force: bool = False
    ) -> tuple[pd.DataFrame, list[str]]:
        """The forecasts, and the sentences to print about them."""
        faults = list(self.faults(rows).values()) if rows else []
        if faults and not force:
            raise refusal(f"{' '.join(faults)} Mend that, or force it: `--force`, or `force=True`.")
        whole = continued(self.history, rows) if rows else Continuation(self.history)
        origin = int(whole.table.steps[~np.isnan(whole.table.y)].max())
        if whole.table.steps[-1] == origin:
            whole = self._with_next_steps(whole, origin)
        table = whole.table
        assert table.forecast and table.time and table.series is not None
        wanted = np.flatnonzero(table.steps > origin)
        wanted = wanted[np.lexsort([table.series[wanted], table.provenance.lines[wanted]])]
        ahead = table.steps[wanted] - origin
        self._check(whole, origin, wanted)
        made = self.predict_rows(table, wanted, ahead)
        # A series whose latest values are missing is really forecast from further back.
        late = origin - table.steps[table.panel.latest[table.series[wanted], origin]]
        columns = {"step": ahead, "prediction": made.value}
        if self.recipe["range"]:
            rule = StepRule(**self.recipe["range"])
            columns["prediction"] = np.fmax(made.value, rule.floor)
            columns["low"], columns["high"] = rule.around(made, ahead + late)
        if behind := len(np.unique(table.series[wanted[late > 0]])):
            faults.append(
                f"In {count(behind, 'series', 'series')}, the latest values are missing. An "
                "earlier one stands in, and the range is wider."
            )
        naming = (
            table.frame[[*table.group_columns, table.time]]
            .take(wanted)
            .reset_index(drop=True)
            .apply(_as_written)
        )
        frequency, series = table.forecast.frequency, len(np.unique(table.series[wanted]))
        of = f" of {series:,} series" if series > 1 else ""
        said = (
            f"Made {count(len(wanted), 'forecast')}{of}, up to "
            f"{frequency.words(int(ahead.max()))} after {frequency.label(origin)}."
        )
        return pd.concat([naming, pd.DataFrame(columns)], axis=1), [*whole.notes, *faults, said]

    def _with_next_steps(self, whole: Continuation, origin: int) -> Continuation:
        table, reach = whole.table, self.recipe["reach"]
        assert table.forecast and table.series is not None
        forecast, given = table.forecast, (*table.group_columns, table.time)
        if needed := [n for n in self.recipe["features"] if n in forecast.known and n not in given]:
            first, last = forecast.frequency.labels(origin + np.array([1, reach]))
            raise refusal(
                f"the model needs {names(needed)} for the dates to forecast. Give it rows from "
                f"{first} to {last} with {'those' if needed[1:] else 'that'}, and with "
                f"{code(table.target)} blank."
            )
        is_recent = table.steps > origin - max(forecast.season, forecast.horizon)
        is_asked = whole.is_later if whole.is_later.any() else np.full(len(table), True)
        live = np.unique(table.series[is_recent & is_asked])
        steps = np.arange(reach - forecast.horizon, reach) + 1
        if ended := len(np.unique(table.series[is_asked])) - len(live):
            whole = replace(
                whole, notes=(*whole.notes, f"Left out {ended:,} series with no recent value.")
            )
        return whole.with_rows(np.tile(live, len(steps)), origin + steps.repeat(len(live)))

    def _check(self, whole: Continuation, origin: int, wanted: Ints) -> None:
        table, lines = whole.table, whole.table.provenance.lines
        assert table.forecast and table.series is not None
        frequency, depth = table.forecast.frequency, table.forecast.depth
        if len(far := wanted[table.steps[wanted] > origin + self.recipe["reach"]]):
            raise refusal(
                f"line {lines[far[0]]:,} is over {frequency.words(self.recipe['reach'])} after "
                f"{frequency.label(origin)}, the last known value. That is past the horizon, so "
                "add newer values, or fit with a longer `horizon`."
            )
        if len(new := wanted[table.panel.latest[table.series[wanted], origin] < 0]):
            raise refusal(
                f"the series on line {lines[new[0]]:,} has no value to forecast from. Add its "
                "history."
            )
        recent = table.panel.rows[table.series[wanted], max(0, origin + 1 - depth) : origin + 1]
        is_stale = ((recent < 0).mean(1) > 0.5) & (
            table.panel.latest[table.series[wanted], max(0, origin - depth)] >= 0
        )
        if origin > self.history.steps[-1] + 1 and is_stale.any():
            line = lines[wanted[is_stale]].max()
            where = f" in the series on line {line:,}" if line else ""
            raise refusal(
                f"the model reads the last {frequency.words(depth)}, and most of those before "
                f"{frequency.label(origin)} have no value{where}. Add them."
            )


def _as_written(column: pd.Series) -> pd.Series:
    """Series that are numbered get their numbers back."""
    is_numbered = is_text(column) and column.cat.categories.str.fullmatch(r"0|[1-9]\d{0,17}").all()
    return column.astype(int) if is_numbered else column


def trained_forecaster(
    fitted: FittedForecaster, setting: int, table: Table, rules: Mapping[str, Any]
) -> Forecaster:
    """`rules` holds, as plain values, how to read a later file and the range of a forecast."""
    assert table.forecast and table.time
    learner = fitted.learner
    used = dict.fromkeys([table.time, table.target, *table.group_columns, *learner.features])
    reading = {name: rules_to_plain(table.provenance.rules[name]) for name in used}
    for name in table.group_columns:  # a new series must not be read as a respelt old one
        if reading[name].get("matching") == "exact":
            reading[name] |= {"spellings": {}}
    columns = {
        name: (column.cat.codes.to_numpy(), list(column.cat.categories))
        if is_text(column)
        else column.to_numpy()
        for name, column in table.frame[list(used)].items()
    }
    each = [vars(one) | {"encoder": one.encoder and vars(one.encoder)} for one in fitted.fitted]
    return Forecaster(
        {
            **rules,
            **{key: getattr(learner, key) for key in _KEPT},
            **{key: getattr(fitted, key) for key in ("reach", "with_month", "log")},
            **{
                key: getattr(table, key)
                for key in ("target", "time", "group_columns", "steps", "series")
            },
            "forecast": asdict(table.forecast),
            "rules": reading,
            "columns": columns,
            "chain": portable(learner.chains[setting]),
            "fitted": portable(each),
        }
    )
