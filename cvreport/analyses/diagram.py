"""A strategy's real splits as a diagram whose size does not grow with rows or splits."""

import numpy as np

from cvreport.analyses.map_diagram import map_diagram
from cvreport.arrays import Ints
from cvreport.blocks.blocks import Figure
from cvreport.blocks.charts.folds import AGAIN, GAP, TEST, TRAIN, UNUSED, FoldChart, FoldScores
from cvreport.data.table import Table, is_date, renumbered
from cvreport.splits.resampling import Resampling
from cvreport.words import count, percent

_MOST_LINES, _MOST_MAPS = 15, 6
_COLUMNS = 240
_MOST_ROWS = 6000


def drawn_splits(resampling: Resampling) -> list[int]:
    most = _MOST_MAPS if resampling.kind.endswith("areas") else _MOST_LINES
    return sorted({round(at) for at in np.linspace(0, len(resampling.splits) - 1, most)})


def diagram(
    resampling: Resampling, table: Table, name: str, scores: FoldScores | None = None
) -> Figure:
    splits, shown = resampling.splits, np.array(drawn_splits(resampling))
    if resampling.kind.endswith("areas"):
        return map_diagram(resampling, table, name, shown, scores.texts if scores else ())
    spaced = np.linspace(0, len(table) - 1, min(len(table), _MOST_ROWS)).round().astype(int)
    rows = np.union1d(spaced, [splits.test[index][0] for index in shown])
    roles = np.array([_roles(resampling, index, table)[rows] for index in shown])
    order, axis = _order(resampling, table, rows, roles)
    rows, roles = rows[order], roles[:, order]
    columns = (np.arange(_COLUMNS) + 0.5) * len(rows) // _COLUMNS
    picked = columns.astype(int)
    image = roles[:, picked]
    for line, full in zip(image, roles, strict=True):
        if (full == TEST).sum() * _COLUMNS < 3 * len(rows):  # a few test rows must still show
            line[np.flatnonzero(full == TEST) * _COLUMNS // len(rows)] = TEST
    strips = [("class", table.y[rows[picked]])] if table.classes else []
    if table.groups is not None:
        strips.append(("group", renumbered(table.groups[rows[picked]])))
    ends = ("", f"{len(table):,} rows")
    if table.time and axis == "rows in time order":
        ends = (time_label(table, 0), time_label(table, len(table) - 1))
    chart = FoldChart(image, tuple((shown + 1).tolist()), tuple(strips), axis, ends, scores)
    train, test = (
        percent(sizes.mean() / len(table))
        for sizes in (splits.distinct_train_sizes, splits.test.sizes)
    )
    finding = (
        f"{'An average' if len(splits) > 1 else 'The'} split trains on {train} of the rows and "
        f"tests on {test}."
    )
    part = f" {len(shown)} of {len(splits):,} splits are drawn." if len(shown) < len(splits) else ""
    alt = f"Diagram of {count(len(shown), 'split')} over {axis}. {finding}"
    return Figure(name, chart, finding + part, alt, f"{chart.as_text()}; {axis}")


def time_label(table: Table, row: int) -> str:
    if table.time is None:
        return f"row {row + 1:,}"
    column = table.frame[table.time]
    if not is_date(column):
        return f"{column.iloc[row]:.10g}"
    is_brief = (column.iloc[-1] - column.iloc[0]).days < 5
    return str(column.iloc[row].strftime("%Y-%m-%d %H:%M" if is_brief else "%Y-%m-%d"))


def _roles(resampling: Resampling, index: int, table: Table) -> Ints:
    train, test = resampling.splits.train(index), resampling.splits.test[index]
    roles = np.full(len(table), UNUSED, dtype=np.int8)
    if resampling.splits.windows is not None:
        roles[train.max() : test.min()] = GAP
    roles[train], roles[test] = TRAIN, TEST
    roles[np.bincount(train, minlength=len(table)) > 1] = AGAIN
    return roles


def _order(resampling: Resampling, table: Table, rows: Ints, roles: Ints) -> tuple[Ints, str]:
    """The order that shows the strategy's idea, or else what it leaks."""
    is_folds = resampling.kind in ("folds", "repeated folds")
    by_group = resampling.whole_groups and (is_folds or resampling.kind == "exhaustive")
    by_row = resampling.in_file_order or (resampling.kind == "exhaustive" and not by_group)
    by_fold = [*(-roles[::-1]), *(roles != TEST)[::-1]]
    if resampling.splits.drawn and table.groups is not None:
        return np.argsort(table.groups[rows], kind="stable"), "rows, by group"
    if resampling.splits.drawn:
        return np.lexsort(roles[2::-1]), "rows, by their part in the first draws"
    if table.ordered and (resampling.forward or not resampling.whole_groups):
        return np.arange(len(rows)), "rows in time order"
    if "group" in resampling.leaks and table.groups is not None and not by_row:
        return np.argsort(table.groups[rows], kind="stable"), "rows, by group"
    if by_group and table.kept_together is not None:
        return np.lexsort([table.kept_together[rows], *by_fold]), "rows, by fold and group"
    if is_folds and resampling.stratified and table.classes:
        return np.lexsort([*by_fold, table.y[rows]]), "rows, by class and fold"
    if by_row:
        return np.arange(len(rows)), f"rows in {table.order}"
    return np.lexsort(
        [*([table.y[rows]] if table.classes else []), *by_fold]
    ), "rows, by the split that tests them"
