"""Ways to plant a leak in a table whose target is `y`, each with its honest remedy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.cluster import KMeans
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.neighbors import NearestNeighbors

FOLDS = KFold(5, shuffle=True, random_state=0)


@dataclass(frozen=True)
class Planted:
    table: pd.DataFrame
    honest_table: pd.DataFrame
    honest_splits: object = FOLDS


def has_classes(table):
    return table["y"].nunique() == 2


def disguised(table, generator):
    """With the columns shuffled, under names that say nothing."""
    features = table[generator.permutation(table.columns.drop("y"))]
    features = features.set_axis([f"v{n}" for n in range(features.shape[1])], axis=1)
    return features.assign(y=table["y"].to_numpy())


def _with_columns(table, **columns):
    return Planted(table.assign(**columns), table)


def _with_groups(table, groups, generator):
    order = generator.permutation(len(table))
    table, groups = table.iloc[order].reset_index(drop=True), np.asarray(groups)[order]
    return Planted(table, table, list(GroupKFold(5).split(table, groups=groups)))


def _blurred(table, noise, generator):
    return table["y"] + noise * table["y"].std() * generator.normal(size=len(table))


def _following(table, signal, noise, generator):
    """The rows, dealt out so that the target rises and falls with a signal."""
    ranks = _blurred(table, noise, generator).argsort().to_numpy()
    return table.iloc[ranks[signal.argsort().argsort()]].reset_index(drop=True)


def _repeated(table, subjects, noise, generator):
    """A row for each entry of `subjects`, with the numbers measured anew."""
    rows = table.iloc[subjects].reset_index(drop=True)
    for name in table.select_dtypes("number"):
        if table[name].nunique() > 10:
            rows[name] = rows[name] + noise * table[name].std() * generator.normal(size=len(rows))
    return rows


def _visits(table, strong, generator):
    each = 5 if strong else 2
    subjects = np.arange(len(table) // each).repeat(each)
    return _repeated(table, subjects, 0.3, generator), subjects, np.arange(len(subjects)) % each


def noisy_copy_of_the_target(table, strong, generator):
    return _with_columns(table, leak=_blurred(table, 0.2 if strong else 0.7, generator))


def status_set_after_the_outcome(table, strong, generator):
    level = table["y"] if has_classes(table) else pd.qcut(table["y"].rank(method="first"), 6, False)
    is_stale = generator.random(len(table)) < (0.05 if strong else 0.4)
    status = np.where(is_stale, generator.permutation(level), level)
    return _with_columns(table, leak=[f"s{each:.0f}" for each in status])


def filled_in_only_for_one_outcome(table, strong, generator):
    is_high = table["y"] > (0 if has_classes(table) else table["y"].median())
    is_filled = is_high & (generator.random(len(table)) < (0.95 if strong else 0.5))
    return _with_columns(
        table, leak=np.where(is_filled, generator.gamma(2, 50, len(table)), np.nan)
    )


def numbered_after_sorting_by_the_target(table, strong, generator):
    order = _blurred(table, 0.05 if strong else 0.6, generator).rank().to_numpy(dtype=int)
    return _with_columns(table, leak=10_000 + 7 * order + generator.integers(7, size=len(table)))


def target_mean_beside_its_category(table, strong, generator):
    levels = generator.integers(len(table) // (3 if strong else 8), size=len(table))
    table = table.assign(level=[f"k{each}" for each in levels])
    return _with_columns(table, leak=table.groupby("level")["y"].transform("mean"))


def target_mean_without_its_category(table, strong, generator):
    levels = generator.integers(len(table) // (3 if strong else 8), size=len(table))
    return _with_columns(table, leak=table["y"].groupby(levels).transform("mean").round(4))


def total_that_includes_the_target(table, strong, generator):
    rest, unlisted = table["y"].std() * generator.gamma(2, 0.4, (2, len(table)))
    has_more = generator.random(len(table)) < (0.05 if strong else 0.3)
    return _with_columns(table.assign(rest=rest), leak=table["y"] + rest + has_more * unlisted)


def ratio_of_a_target_with_zeros(table, strong, generator):
    size = generator.uniform(1, 3 if strong else 10, len(table))
    table = table.assign(y=(table["y"] - table["y"].quantile(0.15)).clip(lower=0), size=size)
    return _with_columns(table, leak=table["y"] / size)


def rolling_mean_that_includes_today(table, strong, generator):
    table = table.assign(lag=table["y"].shift(1))
    return _with_columns(table, leak=table["y"].rolling(2 if strong else 4, 1).mean())


def exact_copies(table, strong, generator):
    subjects = np.r_[: len(table), : len(table) // (1 if strong else 4)]
    return _with_groups(table.iloc[subjects], subjects, generator)


def near_copies(table, strong, generator):
    subjects = np.r_[: len(table), : len(table) // (1 if strong else 4)]
    return _with_groups(_repeated(table, subjects, 0.03, generator), subjects, generator)


def repeated_measures_without_an_id(table, strong, generator):
    rows, subjects, _ = _visits(table, strong, generator)
    return _with_groups(rows, subjects, generator)


def repeated_measures_with_an_id(table, strong, generator):
    rows, subjects, _ = _visits(table, strong, generator)
    return _with_groups(rows.assign(subject=[f"p{s}" for s in subjects]), subjects, generator)


def group_inside_an_id(table, strong, generator):
    rows, subjects, visits = _visits(table, strong, generator)
    rows["sample"] = [f"{300 + s}_{v + 1}" for s, v in zip(subjects, visits, strict=True)]
    return _with_groups(rows, subjects, generator)


def group_named_by_two_columns(table, strong, generator):
    rows, subjects, _ = _visits(table, strong, generator)
    rows = rows.assign(pen=[f"a{s // 15}" for s in subjects], tag=subjects % 15)
    return _with_groups(rows, subjects, generator)


def _series(table, strong, generator):
    walks = lfilter([1], [1, -0.98], generator.normal(size=(4, len(table))))
    rows = _following(table, walks[0], 0.2 if strong else 1, generator)
    return rows.assign(first=walks[1], second=walks[2], third=walks[3].cumsum())


def runs_in_file_order(table, strong, generator):
    rows = _series(table, strong, generator)
    return Planted(rows, rows, KFold(5))


def undeclared_dates(table, strong, generator):
    rows = _series(table, strong, generator)
    dated = rows.assign(day=pd.date_range("2020-01-01", periods=len(rows)).astype(str))
    honest = rows.assign(day=np.arange(len(rows)))
    return Planted(dated.iloc[generator.permutation(len(rows))], honest, TimeSeriesSplit(5))


def neighbouring_places(table, strong, generator):
    places = generator.uniform(0, 1, (len(table), 2))
    field = np.cos(places @ generator.normal(0, 9, (2, 20)) + generator.uniform(0, 7, 20)).sum(1)
    rows = _following(table, field, 0.2 if strong else 1, generator)
    rows = rows.assign(north=47 + places[:, 0], east=8 + places[:, 1])
    return _with_groups(rows, KMeans(5, random_state=0).fit_predict(places), generator)


def oversampled_before_saving(table, strong, generator):
    """SMOTE, with the first parent's categories."""
    rare = table[table["y"] == table["y"].value_counts().idxmin()]
    numbers = rare.select_dtypes("number").drop(columns="y")
    values = numbers.fillna(numbers.median()).to_numpy(dtype=float)
    neighbours = NearestNeighbors(n_neighbors=5).fit(values).kneighbors(return_distance=False)
    first = generator.integers(len(rare), size=len(rare) * (4 if strong else 1))
    second = neighbours[first, generator.integers(5, size=len(first))]
    between = values[first] + generator.random((len(first), 1)) * (values[second] - values[first])
    made = rare.iloc[first].assign(**dict(zip(numbers, between.T, strict=True)))
    return Planted(pd.concat([table, made]).sample(frac=1, random_state=0), table)


# Each kind, with the one task that it applies to, if so.
KINDS = {
    noisy_copy_of_the_target: None,
    status_set_after_the_outcome: None,
    filled_in_only_for_one_outcome: None,
    numbered_after_sorting_by_the_target: None,
    target_mean_beside_its_category: None,
    target_mean_without_its_category: None,
    total_that_includes_the_target: "regression",
    ratio_of_a_target_with_zeros: "regression",
    rolling_mean_that_includes_today: "regression",
    exact_copies: None,
    near_copies: None,
    repeated_measures_without_an_id: None,
    repeated_measures_with_an_id: None,
    group_inside_an_id: None,
    group_named_by_two_columns: None,
    runs_in_file_order: None,
    undeclared_dates: None,
    neighbouring_places: None,
    oversampled_before_saving: "classification",
}
