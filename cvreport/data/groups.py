"""The group of each row: by one column or several, by a part of an ID, or by likeness."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cvreport import limits
from cvreport.arrays import Ints
from cvreport.data.alike import alike_groups, feature_space
from cvreport.data.options import DatasetOptions
from cvreport.data.table import renumbered
from cvreport.errors import refusal
from cvreport.words import code

ALIKE = "cluster of alike rows"
MOST_UNMATCHED = 0.1  # of the rows; a few odd IDs are groups as they stand


def read_groups(
    frame: pd.DataFrame, options: DatasetOptions, features: Sequence[str], lines: Ints
) -> tuple[str | None, Ints | None]:
    """What the report calls the groups, and each row's."""
    if options.group_alike:
        if not features or len(frame) > limits.ALIKE_ROWS:
            message = f"this needs features, and at most {limits.ALIKE_ROWS:,} rows. Use `group`."
            raise refusal(message, "dataset", "group_alike")
        return ALIKE, alike_groups(feature_space(frame, features, np.arange(len(frame))))
    if not (names := options.group):
        return None, None
    if options.group_pattern is None:
        return " + ".join(names), crossed([pd.factorize(frame[n], sort=True)[0] for n in names])
    groups = parts_of(frame[names[0]], options.group_pattern)
    if (unmatched := groups < 0).mean() > MOST_UNMATCHED:
        message = f"this does not match {code(names[0])} on line {lines[groups.argmin()]}."
        raise refusal(f"{message} Correct one of them.", "dataset", "group_pattern")
    groups[unmatched] = groups.max() + 1 + renumbered(frame[names[0]].array.codes[unmatched])
    return names[0], groups


def crossed(columns: Sequence[Ints]) -> Ints:
    groups, *others = columns
    for other in others:
        groups = renumbered(groups * (other.max() + 1) + other)
    return groups


def parts_of(column: pd.Series, pattern: str) -> Ints:
    """One number for the texts with the same matching part, and -1 where there is none."""
    found = map(re.compile(pattern).search, column.cat.categories)
    parts = [each and each[bool(each.re.groups)] for each in found]
    numbers: Ints = pd.factorize(np.array([*parts, None], dtype=object), sort=True)[0]
    groups: Ints = numbers[column.array.codes]
    return groups
