"""A table's rows placed on regular steps, for a forecast. What does not fit is refused by name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cvreport import limits
from cvreport.arrays import Ints
from cvreport.data.columns import existing_column
from cvreport.data.forecast import Forecast, ForecastOptions
from cvreport.data.frequency import DAY, Frequency
from cvreport.data.reading.dates import TIME_OF_DAY
from cvreport.data.table import Table, is_text, is_whole
from cvreport.errors import Problems, Refused, refusal
from cvreport.words import code, count, percent

_MOST_MISSING = 0.5
_MOST_RECENT_LAGS = 12


def with_timeline(table: Table, options: ForecastOptions) -> Table:
    """The table's groups become its series."""
    series = np.zeros(len(table), dtype=int) if table.groups is None else table.groups
    table = replace(table, series=series, groups=None, group=None, kinds={})
    known = _known(table, options.known)
    frequency = Frequency.of(table.frame[table.time].to_numpy(), series)
    if frequency is None:
        raise _about_time(f"no series has two values of {code(table.time)}. Check `series`.")
    if not frequency.is_date and _are_weeks_of_years(table.frame[table.time]):
        raise _about_time(
            f"{code(table.time)} seems to hold years and weeks. Write them like `2015-W01`."
        )
    table = on_steps(table, frequency)
    assert table.series is not None
    ends = pd.Series(table.steps).groupby(table.series).agg(["min", "max"])
    spans = (ends["max"] - ends["min"] + 1).to_numpy()
    notes = _about_gaps(table, frequency, spans)
    season = options.season or frequency.season
    if not options.season and season > 1 and spans.max() < 2 * season:
        notes.append(
            f"No season is used, as the data are shorter than two of {frequency.words(season)}."
        )
        season = 1
    lags = tuple(sorted(set(options.lags or ())))
    forecast = Forecast(
        frequency=frequency,
        season=season,
        lags=lags,
        other_lags=lags,
        known=known,
        **options.model_dump(include={"horizon", "calendar", "difference", "method"}),
    )
    features = tuple(dict.fromkeys([*table.features, *known]))
    return replace(table, forecast=forecast, features=features).with_notes(*notes)


def with_default_lags(table: Table, history: int) -> Table:
    """Default lags are short enough to leave most of the shortest `history` to learn from."""
    if not (forecast := table.forecast):
        return table
    if history < forecast.season:
        table = table.with_notes(
            "Where a split trains on less than a season, `seasonal_naive` "
            "falls back on the last value."
        )
    if forecast.lags:
        return table
    season = forecast.season

    def fitting(*lags: int) -> tuple[int, ...]:
        return tuple(sorted({lag for lag in lags if lag == 1 or 2 * lag <= history}))

    recent = range(1, min(max(season, 3), _MOST_RECENT_LAGS) + 1)
    lags = fitting(*recent, season, season + 1, *([2 * season] if 6 * season <= history else []))
    return replace(
        table, forecast=replace(forecast, lags=lags, other_lags=fitting(1, 2, 3, season))
    )


def _about_time(message: str) -> Refused:
    return refusal(message, "dataset", "time")


def _are_weeks_of_years(times: pd.Series) -> bool:
    years, weeks = divmod(times, 100)
    return bool(
        years.between(1900, 2100).all() and weeks.between(1, 53).all() and years.nunique() > 1
    )


def _known(table: Table, listed: Sequence[str]) -> tuple[str, ...]:
    problems, found = Problems(), []
    for position, name in enumerate(listed):
        with problems.gather("forecast", "known", position):
            found.append(existing_column(name, list(table.frame)))
            if found[-1] in (table.target, table.weight):
                raise refusal(f"{code(found[-1])} is the {table.roles[found[-1]]}. Remove it here.")
            if found[-1] in table.provenance.excluded:
                raise refusal(f"{code(found[-1])} is under both `known` and `exclude`. Keep one.")
    problems.raise_any()
    return tuple(dict.fromkeys(found))


def on_steps(table: Table, frequency: Frequency) -> Table:
    """With each row's step, where each series has at most one row on each."""
    assert table.series is not None
    times, lines = table.frame[table.time], table.provenance.lines
    steps, is_regular = frequency.steps_of(times.to_numpy())
    if not is_regular.all():
        raise _about_time(
            f"{code(table.time)} is not regular: most rows are {frequency.words(1)} apart, but "
            f"line {lines[~is_regular].min():,} falls between two such steps. Sum or average the "
            "rows to one for each step, or remove `forecast`."
        )
    if (table.series.max() + 1.0) * (steps.max() + 1) > limits.TABLE_CELLS:
        raise _about_time(
            f"{count(int(table.series.max()) + 1, 'series', 'series')} over "
            f"{frequency.words(int(steps.max()) + 1)} are too many to hold (the limit is "
            f"{limits.TABLE_CELLS:,} steps in all). Look for a wrong date."
        )
    keys = pd.Series(table.series * (steps.max() + 1) + steps)
    is_repeat = keys.duplicated().to_numpy()
    if not is_repeat.any():
        return replace(table, steps=steps)
    if _clocks_went_back(times[is_repeat], keys[is_repeat], frequency):
        kept = np.flatnonzero(~is_repeat)
        provenance = replace(
            table.provenance, positions=table.provenance.positions[kept], lines=lines[kept]
        )
        table = replace(table.take(kept), steps=steps[kept])
        return replace(table, provenance=provenance).with_notes(
            f"Left out {count(int(is_repeat.sum()), 'row')} of the hour that repeats when the "
            "clocks go back."
        )
    second = int(is_repeat.argmax())
    first = int((keys == keys[second]).argmax())
    within = " in one series" if table.group_columns else ""
    raise _about_time(
        f"{code(table.time)} has {frequency.label(steps[second])} twice{within}, on lines "
        f"{lines[first]:,} and {lines[second]:,}. {_remedy_for_repeats(table, keys)}"
    )


def _clocks_went_back(times: pd.Series, keys: pd.Series, frequency: Frequency) -> bool:
    if not frequency.is_date or frequency.tick > DAY / 24 or keys.duplicated().any():
        return False
    parts = times.dt
    is_such_a_night = (
        (parts.day_of_week == 6) & (parts.hour < 4) & parts.month.isin([3, 4, 9, 10, 11])
    )
    return bool(is_such_a_night.all() and parts.floor("h").nunique() == parts.year.nunique())


def _is_time_of_day(name: str, column: pd.Series) -> bool:
    if is_text(column):
        return all(map(TIME_OF_DAY.fullmatch, column.cat.categories))
    return name.lower() in ("hour", "hr")


def _remedy_for_repeats(table: Table, keys: pd.Series) -> str:
    for name, column in table.frame.items():
        may_name = name not in table.roles and (is_text(column) or is_whole(column))
        is_few = may_name and column.nunique() < len(column) / 4
        if is_few and not pd.DataFrame({"key": keys, "name": column}).duplicated().any():
            if _is_time_of_day(name, column):
                return f"Join {code(name)} and the date in one column."
            return f"If {code(name)} tells the series apart, list it under `series`."
    return "Keep one row for each, by summing or averaging, or name the columns under `series`."


def _about_gaps(table: Table, frequency: Frequency, spans: Ints) -> list[str]:
    if not (missing := int(spans.sum()) - len(table)):
        return []
    share = missing / spans.sum()
    if share > _MOST_MISSING:
        line = table.provenance.lines[np.diff(table.steps).argmax()]
        raise _about_time(
            f"{code(table.time)} is not regular: in steps of {frequency.words(1)}, "
            f"{percent(share)} are missing, with the longest pause after line {line:,}. "
            "Correct a wrong date, sum or average the rows to longer steps, or fill in the zeros."
        )
    return [
        f"{count(missing, 'step')} of {frequency.words(1)} ({percent(share)}) had no value. "
        "Such a step is never scored, and as a lag it takes the value before it. "
        "If it means 0, add its row."
    ]
