"""The arguments of `evaluate`, as a spec and a table."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from cvreport.arrays import Ints
from cvreport.data.names import column_finder
from cvreport.data.reading.rules import spell
from cvreport.data.reading.sources import as_pandas
from cvreport.errors import refusal
from cvreport.fitting.shuffling import titles_of
from cvreport.spec.loader import Source, load_spec
from cvreport.spec.models import short_form
from cvreport.spec.plan import Arrays
from cvreport.splits.given import OwnSplitter, seeded_splitter
from cvreport.splits.strategy import unused_name
from cvreport.splits.suited import Suited
from cvreport.words import code

_MOST_CELLS_TO_CHECK = 5_000_000  # of a sparse matrix, which the leak checks need dense
_MOST_COLUMNS_TO_CHECK = 2000
_ARGUMENTS = {"target": "y", "group": "groups", "time": "time", "weight": "sample_weight"}


def from_arguments(
    models: Any,
    features: Any,
    roles: Mapping[str, Any],
    cv: Any,
    metrics: Any,
    keys: dict[str, Any],
) -> tuple[Source, pd.DataFrame, Arrays]:
    """`roles` holds the target, group, time and weight, each as values or a column's name."""
    features = features.tocsr() if sparse.issparse(features) else features
    frame, dataset = _frame_of(features), dict(keys.pop("dataset", None) or {})
    several = dataset["group"] if isinstance(dataset.get("group"), list) else []
    named = dataset | {"group": None} if several else dataset
    roles = {role: named.get(role) if given is None else given for role, given in roles.items()}
    if roles["target"] is None:
        raise refusal("`y` is missing. Pass the target's values, or the name of its column.")
    entries = _models(models)
    # A column that is named, not passed, is taken out of what the estimators get.
    hidden = [each for each in roles.values() if isinstance(each, str)]
    hidden += [
        *several,
        dataset.get("id", ""),
        *np.ravel(dataset.get("exclude", [])),
        *_predicted_columns(entries),
    ]
    for role, given in roles.items():
        if given is not None:
            dataset[role] = given if isinstance(given, str) else _add(frame, role, given)
    values = {role: frame.get(dataset.get(role)) for role in roles}
    if isinstance(values["group"], pd.DataFrame):
        values["group"] = frame.groupby(several).ngroup()
    if values["target"] is None:
        raise refusal(f"no column {code(dataset['target'])} in `X`.")
    if infer_dtype(values["target"]) == "string":  # labels, even those that look like numbers
        frame[dataset["target"]] = values["target"].astype("category")
    features, titles = _without(features, hidden, dataset.get("features"))
    cv = keys.pop("strategies", cv)
    is_many = isinstance(cv, list | tuple) and len(cv) and not _is_pair(cv[0])
    labels, groups = (
        None if values[r] is None else np.asarray(values[r]) for r in ("target", "group")
    )
    assert labels is not None
    strategies = [_strategy(each, features, labels, groups) for each in (cv if is_many else [cv])]
    names, scorers = _metrics(metrics)
    if isinstance(metrics, Mapping) and isinstance(gates := keys.get("gates"), Mapping):
        keys["gates"] = {dict(zip(metrics, names, strict=True)).get(k, k): gates[k] for k in gates}
    spec = {"dataset": dataset, "models": entries, "strategies": strategies, **keys}
    source = load_spec(spec | ({"metrics": names} if names else {}), scorers)
    return source, frame, Arrays(features, labels, titles)


def _frame_of(features: Any) -> pd.DataFrame:
    """What the checks can see of `X`. That may be no column, as for images or a wide matrix."""
    if hasattr(features, "columns"):
        return as_pandas(features)[0].copy(deep=False)
    if sparse.issparse(features):
        rows, width = features.shape
        is_small = rows * width <= _MOST_CELLS_TO_CHECK and width <= _MOST_COLUMNS_TO_CHECK
        values = features.toarray() if is_small else np.zeros((rows, 0))
    elif not hasattr(features, "__len__") or isinstance(features, str | Mapping):
        raise refusal(f"`X` is a {type(features).__name__}. Pass a DataFrame or an array.")
    else:
        values = features if isinstance(features, np.ndarray) else np.array(features, dtype=object)
        values = values[:, None] if values.ndim == 1 else values
    shown = values if values.ndim == 2 else np.zeros((len(values), 0))
    return pd.DataFrame(shown).add_prefix("x").infer_objects()


def _add(frame: pd.DataFrame, role: str, given: Any) -> Any:
    """Put the values in a column, by position, unless `X` already has them. Returns its name."""
    if np.ndim(given) == 2 and np.shape(given)[1] == 1:
        given = given.iloc[:, 0] if hasattr(given, "iloc") else np.ravel(given)
    if np.ndim(given) != 1 or len(given) != len(frame):
        raise refusal(
            f"{code(_ARGUMENTS[role])} has the shape {np.shape(given)}, and needs one value for "
            f"each of the {len(frame):,} rows of `X`."
        )
    name = getattr(given, "name", None)
    name = name if name and isinstance(name, str) else role
    values = given.array if isinstance(given, pd.Series | pd.Index) else np.asarray(given)
    column = pd.Series(values, frame.index)
    # A target among the columns stays a feature too, for the leak check to find.
    if role == "target" or name not in frame or not column.equals(frame[name]):
        frame[name := unused_name(name, list(map(str, frame)))] = column
    return name


def _without(features: Any, hidden: list[Any], listed: Any) -> tuple[Any, list[str]]:
    """`X` with only the listed columns that are not hidden, and the table's names for them."""
    titles = titles_of(features)
    find = column_finder(titles)
    gone, wanted = (
        {find(spell(n)) for n in names} for names in (hidden, np.ravel(listed or titles))
    )
    kept = [place for place, title in enumerate(titles) if title in wanted and title not in gone]
    if len(kept) == len(titles):
        return features, titles
    if isinstance(features, list | tuple):
        features = [[row[place] for place in kept] for row in features]
    else:
        features = features.iloc[:, kept] if hasattr(features, "iloc") else features[:, kept]
    return features, [titles[place] for place in kept]


def _models(models: Any) -> list[Any]:
    if isinstance(models, Mapping) and not models.keys() & {"type", "file", "predictions"}:
        return [
            {**(model if isinstance(model, Mapping) else short_form(model)), "name": name}
            if isinstance(model, Mapping | str) or hasattr(model, "fit")
            else model
            for name, model in models.items()
        ]
    return list(models) if isinstance(models, list | tuple) else [models]


def _predicted_columns(models: list[Any]) -> list[str]:
    given = (model.get("predictions", ()) for model in models if isinstance(model, Mapping))
    columns = (each.values() if isinstance(each, Mapping) else np.ravel(each) for each in given)
    return [name for each in columns for name in each]


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, list | tuple) and len(entry) == 2


def _strategy(cv: Any, features: Any, labels: Any, groups: Any) -> Any:
    if cv is None:
        return Suited()
    if isinstance(cv, int | np.integer):
        if cv < 2:
            raise refusal(f"`cv` is {cv}, and cross-validation needs at least 2 folds.")
        return Suited(folds=int(cv))
    if isinstance(cv, str | Mapping):
        return cv

    def pairs(seed: int) -> Iterator[tuple[Ints, ...]]:
        rows = np.arange(len(labels))
        given = seeded_splitter(cv, seed).split(features, labels, groups) if is_splitter else cv
        return (
            tuple(rows[np.asarray(side)] if len(side) else rows[:0] for side in pair)
            for pair in given
        )

    is_splitter = hasattr(cv, "split")
    return OwnSplitter.of(type(cv).__name__ if is_splitter else "given_splits", pairs)


def _metrics(given: Any) -> tuple[list[Any], dict[str, Any]]:
    """The names for the spec, and the live scorers among them."""
    if isinstance(given, Mapping):
        entries = list(given.items())
    else:
        many = given if isinstance(given, list | tuple) else [] if given is None else [given]
        entries = [(None, each) for each in many]
    names: list[Any] = []
    scorers = {}
    for name, metric in entries:
        if callable(metric):
            wrapped = re.match(r"make_scorer\(<?(\w+)", repr(metric))
            own = wrapped[1] if wrapped else getattr(metric, "__name__", type(metric).__name__)
            name = unused_name(name or own.strip("<>"), names)
            scorers[name] = metric
        names.append(name if callable(metric) else metric)
    return names, scorers
