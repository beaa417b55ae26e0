"""What a strategy's real splits do, whatever it promises."""

import warnings

import numpy as np

from cvreport.arrays import Ints, Mask
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy


def valid_splits(strategy: Strategy, table: Table, seed: int) -> Splits:
    with warnings.catch_warnings(action="ignore"):  # rare classes are a finding of their own
        splits = strategy.split(table, seed)
    if not len(splits):
        raise refusal("no series has a value both before and after an origin. Check `series`.")
    for side, sizes in (("test", splits.test.sizes), ("training", splits.train_sizes)):
        if not sizes.all():
            raise refusal(
                f"split {sizes.argmin() + 1} has no {side} rows. "
                "Use fewer folds, or turn `stratify` off."
            )
    if table.weights is not None and len(weightless := never_trained(splits, table.weights > 0)):
        raise refusal(
            f"split {weightless[0] + 1} trains only on rows of weight 0. Remove those rows."
        )
    if splits.listed and not keeps_together(splits, np.arange(len(table))):
        raise refusal("a split tests rows that it also trains on. Correct the splitter.")
    return splits


def never_trained(splits: Splits, marked: Mask) -> Ints:
    """The splits whose training rows hold none of the marked rows."""
    if splits.windows is not None:
        trained = np.diff(np.append(0, marked.cumsum())[splits.windows]).ravel()
    else:
        sets = splits.listed or splits.test
        inside = np.add.reduceat(marked[sets.rows], sets.offsets[:-1], dtype=int)
        trained = inside if splits.listed else marked.sum() - inside
    return np.flatnonzero(trained == 0)


def keeps_together(splits: Splits, groups: Ints | None) -> bool:
    """Whether no group is on both sides of any split."""
    if groups is None:
        return True
    sizes = np.bincount(groups)
    if splits.trains_on_the_rest:
        pairs = splits.test.owners * len(sizes) + groups[splits.test.rows]
        distinct, tested = np.unique(pairs, return_counts=True)
        return bool((tested == sizes[distinct % len(sizes)]).all())
    for train, test in splits.pairs():
        is_tested = np.zeros(len(sizes), dtype=bool)
        is_tested[groups[test]] = True
        if is_tested[groups[train]].any():
            return False
    return True


def steps_between(splits: Splits, steps: Ints) -> int:
    """The fewest time steps that a forward split leaves out between training and test."""
    first = np.minimum.reduceat(steps[splits.test.rows], splits.test.offsets[:-1])
    if splits.windows is not None:
        last = steps[splits.windows[:, 1] - 1]
    else:
        last = np.array([steps[train].max() for train, _ in splits.pairs()])
    return int((first - last).min()) - 1


def runs_forward(splits: Splits, steps: Ints) -> bool:
    """Whether every training row is earlier than every test row of its split."""
    if splits.windows is not None:
        return steps_between(splits, steps) >= 0
    return all(steps[train].max() < steps[test].min() for train, test in splits.pairs())
