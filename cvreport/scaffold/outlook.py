"""A `forecast` for a table that is a series, or a panel of them."""

from dataclasses import replace
from typing import Any

from cvreport.checks.clocks import panel_entity
from cvreport.checks.probe import Probe
from cvreport.data.forecast import ForecastOptions
from cvreport.data.table import Table, renumbered
from cvreport.data.timeline import with_timeline
from cvreport.errors import Refused
from cvreport.scaffold.draft import Draft, Outlook
from cvreport.splits.forward import backtest_for

_FEWEST_STEPS, _FEWEST_HORIZONS = 12, 12  # in the history
_LONGEST = 24


def propose_forecast(table: Table, clocks: list[str], draft: Draft) -> None:
    """Sets `forecast` if the table has only a date and a value. Otherwise it is only offered."""
    if table.classes or not (time := table.time or next(iter(clocks), None)):
        return
    series, groups = list(table.group_columns), table.groups
    if not series and (entity := panel_entity(Probe(table, table.features, 0), time)):
        series, groups = [entity], renumbered(table.frame[entity].factorize()[0])
    is_bare = table.time is not None and not series and not table.features
    dated = replace(table, time=time, groups=groups, group_columns=tuple(series))
    try:
        order = dated.frame[time].dropna().sort_values(kind="stable").index.to_numpy()
        placed = with_timeline(
            dated if table.time else dated.take(order), ForecastOptions(horizon=1)
        )
    except Refused as refused:
        if is_bare:
            draft.decisions.append(f"No `forecast` was written, as {refused.problems[0].message}")
        return
    assert placed.forecast
    if (steps := int(placed.steps[-1]) + 1) < _FEWEST_STEPS:
        return
    horizon = max(1, min(_usual_horizon(placed.forecast.season), steps // _FEWEST_HORIZONS))
    keys: dict[str, Any] = {"horizon": horizon}
    if series:
        keys["series"] = series[0] if len(series) == 1 else series
    forecast = replace(placed.forecast, horizon=horizon)
    origins = backtest_for(replace(placed, forecast=forecast)).splits
    draft.forecast = Outlook(keys, forecast.frequency.words(horizon), origins, not is_bare)


def _usual_horizon(season: int) -> int:
    if season in (5, 6, 7):  # days, so two weeks
        return 2 * season
    if season > _LONGEST:
        return 12
    return season if season > 1 else 6
