"""Changes to a column that a file's export makes, and the world does not: each with its undoing."""

import difflib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cvreport.data.bands import FEWEST_ROWS
from cvreport.data.table import is_text
from cvreport.shipping.profile import Profile, profile_of
from cvreport.words import code, count, listing, percent

_FEWEST_VALUES = 10
_LEAST_FACTOR, _SURE_FACTOR = 1.45, 5.0
_LEFT_OVER = 0.3  # of the distance between the quantiles, after a change of unit is undone
_TEMPERATURES = ((1.8, 32.0), (1 / 1.8, -32 / 1.8), (1.0, 273.15), (1.0, -273.15))
_EXPECTED_ROWS = 8  # of a level, before its absence says anything


@dataclass(frozen=True)
class Change:
    words: str  # reads on from the column's name
    undone: pd.Series
    is_sure: bool  # even without outcomes to try it on


def change_in(column: pd.Series, trained: Profile) -> Change | None:
    if column.count() < _FEWEST_VALUES:
        return None
    return _renaming(column, trained) if is_text(column) else _other_unit(column, trained)


def _other_unit(column: pd.Series, trained: Profile) -> Change | None:
    """The same shape at another scale."""
    if "sizes" not in trained or "sizes" not in (new := profile_of(column)):
        return None
    logs = np.log(new["sizes"]) - np.log(trained["sizes"])
    factor = float(np.exp(np.median(logs)))
    maps, noise = [], 2.5 / np.sqrt(column.count())
    if max(factor, 1 / factor) > _LEAST_FACTOR and logs.std() < (_LEFT_OVER + noise) * abs(
        np.log(factor)
    ):
        maps.append((factor, 0.0))
    before, now = np.array(trained["quantiles"]), np.array(new["quantiles"])

    def distance(scale: float, shift: float) -> float:
        return float(np.abs((now - shift) / scale - before).mean())

    is_far = distance(1, 0) > np.ptp(before) / 2 > 0
    maps += [each for each in _TEMPERATURES if is_far and distance(*each) < np.ptp(before) / 8]
    if not maps:
        return None
    scale, shift = min(maps, key=lambda each: distance(*each))
    low, high = trained["bulk"]
    outside = ((column < low) | (column > high)).sum() / column.count()
    is_finer = trained["whole"] and (column.dropna() % 1 > 0).mean() > 0.3
    is_sure = (
        is_finer or outside > 0.1 + noise or (max(scale, 1 / scale) > _SURE_FACTOR and noise < 0.25)
    )
    undone = (column - shift) / scale
    how = f"about {_figure(scale)} times" if scale >= 1 else f"about 1/{_figure(1 / scale)} of"
    words = f"has numbers {how} those in training, in the same shape, as from another unit"
    words = "looks like the same temperatures on another scale" if shift else words
    return Change(words, undone.round() if trained["whole"] else undone, bool(is_sure))


def _figure(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def _renaming(column: pd.Series, trained: Profile) -> Change | None:
    """Common levels that are gone, beside new ones that are about as common."""
    counts, filled = column.value_counts(), column.count()
    known = trained["known"]
    gone = {
        level: share
        for level, share in trained["levels"].items()
        if share * filled >= _EXPECTED_ROWS and counts.get(level, 0) < 0.5 * share * filled
    }
    fresh = {level: n / filled for level, n in counts[counts >= 3].items() if level not in known}
    costs = {
        (new, old): abs(np.log(fresh[new] / lost)) - 2 * _likeness(new, old)
        for new in list(fresh)[:50]
        for old in list(gone)[:50]
        if 1 / 3 < fresh[new] / (lost := gone[old] - counts.get(old, 0) / filled) < 3
    }
    pairs: dict[str, str] = {}
    for new, old in sorted(costs, key=costs.__getitem__):
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    if not pairs:
        return None
    # A level with few rows may be one person's, so it is not named.
    named = [
        f"{code(new)} for {code(old)}"
        for new, old in pairs.items()
        if min(counts[new], gone[old] * trained["rows"]) >= FEWEST_ROWS
    ]
    which = listing(named, most=3) if named else f"{count(len(pairs), 'new level')} for old ones"
    share = percent(sum(counts[new] for new in pairs) / len(column))
    undone = (
        column.astype(object).replace(pairs).astype(str).where(column.notna()).astype("category")
    )
    return Change(f"seems to have {which}, in {share} of the rows", undone, True)


def _likeness(first: str, second: str) -> float:
    return difflib.SequenceMatcher(None, first.casefold()[:100], second.casefold()[:100]).ratio()
