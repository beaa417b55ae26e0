"""What a spec may hold only with `forecast`, and what only without."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cvreport.data.options import DatasetOptions
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.fitting.presets import FORECAST_RULES
from cvreport.metrics.catalog import METRICS
from cvreport.splits.splits import Splits
from cvreport.splits.suited import Suited
from cvreport.words import code

if TYPE_CHECKING:
    from cvreport.spec.schema import Spec

_NOT_IN_A_FORECAST = "a forecast cannot use this. Remove it."
_FEWEST_EXAMPLES = 2


def misfits(spec: Spec) -> dict[tuple[Any, ...], str]:
    """A message for each entry that does not go with having, or lacking, a `forecast`."""
    if not spec.forecast:
        return _needing_a_forecast(spec)
    dataset, found = spec.dataset, dict[tuple[Any, ...], str]()
    if dataset.time is None:
        found["forecast",] = "a forecast needs dates. Name their column as `time`, under `dataset`."
    if dataset.task == "classification":
        found["dataset", "task"] = "a forecast is of a number. Remove `task`, or `forecast`."
    if dataset.group and spec.forecast.series not in ([], dataset.group):
        found["dataset", "group"] = "a forecast's groups are its `series`. Remove this."
    found |= {
        ("dataset", key): _NOT_IN_A_FORECAST
        for key in ("group_alike", "group_pattern", "coordinates", "text", "encode")
        if getattr(dataset, key)
    }
    if spec.analysis_options["importance"]:
        found["importance",] = (
            "shuffled lags make no sense as a series. Remove this, or compare models with other "
            "`features`."
        )
    for at, model in enumerate(spec.models):
        if model.predictions:
            found["models", at, "predictions"] = (
                "the origins of these are unknown. Remove them, or `forecast`."
            )
    for at, strategy in enumerate(spec.strategies):
        if not (strategy.forward or isinstance(strategy, Suited)):
            found["strategies", at] = (
                "a forecast is tested from origins in time. Use `time_series_split` or "
                "`blocked_time_series`."
            )
        elif getattr(strategy, "new_groups", False):
            found["strategies", at, "new_groups"] = (
                "a series is forecast from its own past. Remove this."
            )
    return found


def _needing_a_forecast(spec: Spec) -> dict[tuple[Any, ...], str]:
    scaled = [name for name, metric in METRICS.items() if metric.needs == "scale"]
    named: dict[tuple[Any, ...], str] = {("models", at): m.type for at, m in enumerate(spec.models)}
    named |= {("metrics", at): name for at, name in enumerate(spec.metrics)}
    named |= {("gates", name): name for name in spec.gates.metrics}
    return {
        key: f"{code(name)} is for forecasts. Add `forecast: {{horizon: 1}}`, or remove it."
        for key, name in named.items()
        if name in (FORECAST_RULES if key[0] == "models" else scaled)
    }


def dataset_of(spec: Spec) -> DatasetOptions:
    """A forecast's series are read as groups are."""
    if not spec.forecast:
        return spec.dataset
    series = spec.forecast.series or spec.dataset.group
    return spec.dataset.model_copy(update={"group": series, "task": "regression"})


def shortest_history(table: Table, splits: Splits) -> int:
    assert splits.windows is not None
    first, last = table.steps[splits.windows[:, 0]], table.steps[splits.windows[:, 1] - 1]
    return int((last - first).min()) + 1


def check_backtest(table: Table, splits: Splits) -> None:
    """Refuses splits whose history is too short for the lags."""
    forecast = table.forecast
    assert forecast and splits.ahead is not None
    words, reach = forecast.frequency.words, int(splits.ahead.max())
    needed = forecast.depth + _FEWEST_EXAMPLES + (reach - 1 if forecast.method == "direct" else 0)
    if (history := shortest_history(table, splits)) < needed:
        raise refusal(
            f"a split trains on only {words(history)}, and lags up to {max(forecast.lags):,} need "
            f"{words(needed)}. Use shorter `lags`, fewer `splits` or a longer `window`."
        )
