"""Changes to a column that come from how a file was exported, and how to undo each."""

import difflib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cvreport.checks.clocks import has_times_to_come, named_like_age
from cvreport.data.bands import FEWEST_ROWS
from cvreport.data.table import is_text
from cvreport.shipping.profile import SHARES, Profile
from cvreport.words import code, count, listing, percent

_FEWEST_VALUES = 10
_LEAST_FACTOR, _LARGE_FACTOR = 1.45, 5.0
_SAME_SHAPE, _LIKE_SHAPE = 0.1, 0.3  # the spread of the quantiles' log ratios
_CONVERSIONS = np.log([1.609, 1.852, 2.205, 2.54, 3.281, 3.6, 3.785, 4.184])  # mile, knot, pound...
_RECODINGS = {
    "looks like the same temperatures on another scale": (
        *((1.8, 32.0), (1 / 1.8, -32 / 1.8), (1.0, 273.15), (1.0, -273.15)),
    ),
    "looks like the same numbers, turned round": ((-1.0, 0.0), (-1.0, 1.0)),
    "looks like the same codes, counted from another start": ((1.0, 1.0), (1.0, -1.0)),
}
_FAR = 3  # times the span of training's values, beyond its end
_MOST_RENAMED = 12  # levels; more than that are likelier new shops or doctors
_EXPECTED_ROWS = 8  # of a level, before its absence says anything


@dataclass(frozen=True)
class Change:
    words: str  # follows the column's name in a sentence
    undone: pd.Series
    is_sure: bool  # even without outcomes to try it on
    scale: float = 1.0  # of another unit


def changes_in(column: pd.Series, trained: Profile, new: Profile) -> Iterator[Change]:
    """The likeliest first. `new` is the column's own profile, which only numbers need."""
    if column.count() < _FEWEST_VALUES or trained.get("counts_up"):
        return
    if is_text(column):
        yield from filter(None, [_renaming(column, trained), _swapped_levels(column, trained)])
    elif "sizes" in trained and "sizes" in new:
        if column.min() < column.max():  # one value has no shape to compare
            yield from filter(None, [_other_unit(column, trained, new)])
            yield from _recodings(column, trained, new)
        yield from filter(None, [_stray_values(column, trained)])


def _other_unit(column: pd.Series, trained: Profile, new: Profile) -> Change | None:
    """The same shape at another scale. A season or a subgroup can look a little like that."""
    logs, noise = np.log(new["sizes"]) - np.log(trained["sizes"]), 2.5 / np.sqrt(column.count())
    scale, size = float(np.exp(np.median(logs))), abs(np.median(logs))
    is_large = size > np.log(_LARGE_FACTOR)
    most_spread = noise + (_LIKE_SHAPE * size if is_large else _SAME_SHAPE)
    if size < np.log(_LEAST_FACTOR) or logs.std() > most_spread:
        return None
    low, high = trained["bulk"]
    is_outside = ((column < low) | (column > high)).sum() > (0.1 + noise) * column.count()
    is_finer = trained["whole"] and not new["whole"]
    is_usual = np.abs(_CONVERSIONS - size).min() < 0.04 + noise / 2
    is_known = is_large or (is_usual and not named_like_age(str(column.name)))
    has_shrunk = is_large and not new["whole"] and logs.std() < noise + _LIKE_SHAPE and noise < 0.25
    how = f"about {_figure(scale)} times" if scale >= 0.1 else f"about 1/{_figure(1 / scale)} of"
    return Change(
        f"has numbers {how} those in training, in the same shape, as from another unit",
        (column / scale).round() if trained["whole"] else column / scale,
        bool(is_finer or has_shrunk or (is_outside and is_known)),
        scale,
    )


def distance(first: Sequence[float], second: Sequence[float]) -> float:
    """Between two columns' quantiles, in spans of the second."""
    return float(np.abs(np.subtract(first, second)).mean() / max(np.ptp(second), 1e-300))


def _recodings(column: pd.Series, trained: Profile, new: Profile) -> Iterator[Change]:
    before, now = trained["quantiles"], np.array(new["quantiles"])
    if not distance(new["quantiles"], before) > 0.25:
        return
    for words, maps in _RECODINGS.items():
        for scale, shift in maps:
            if distance(sorted((now - shift) / scale), before) < 0.125:
                yield Change(words, (column - shift) / scale, False)


def far_outside(column: pd.Series, trained: Profile) -> pd.Series:
    low, high = trained["bulk"]
    reach = _FAR * (high - low or abs(high))
    return (column < low - reach) | (column > high + reach)


def _stray_values(column: pd.Series, trained: Profile) -> Change | None:
    """Such as -999 for missing. Where most rows lie far off and differ, the shift may be real."""
    stray = far_outside(column, trained)
    if stray.sum() < max(3, 0.003 * len(column)) or (
        stray.mean() > 0.5 and column[stray].nunique() > 2
    ):
        return None
    words = (
        f"has {count(int(stray.sum()), 'value')} far outside all of training's, as from a code "
        "for missing or a mix of units"
    )
    return Change(words, column.mask(stray, trained["quantiles"][len(SHARES) // 2]), True)


def _swapped_levels(column: pd.Series, trained: Profile) -> Change | None:
    """Two levels that each have the other's share."""
    before, now = trained["levels"], column.value_counts(normalize=True)
    noise = 0.03 + 1 / np.sqrt(column.count())
    for first, second in itertools.combinations(list(before)[:_MOST_RENAMED], 2):
        gaps = (abs(now.get(a, 0) - before[b]) for a, b in ((first, second), (second, first)))
        if max(gaps) < noise and abs(before[first] - before[second]) > 2 * noise:
            words = f"seems to have {code(first)} and {code(second)} the other way round"
            return Change(words, _renamed(column, {first: second, second: first}), False)
    return None


def _renamed(column: pd.Series, pairs: dict[str, str]) -> pd.Series:
    levels = [pairs.get(level, level) for level in column.cat.categories]
    codes, distinct = pd.factorize(pd.Index(levels, dtype=str), sort=True)
    return pd.Series(
        pd.Categorical.from_codes(np.append(codes, -1)[column.array.codes], distinct), column.index
    )


def _figure(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def _renaming(column: pd.Series, trained: Profile) -> Change | None:
    """Common levels that are gone, beside new ones that are about as common."""
    counts, filled = column.value_counts(), column.count()
    known = trained["known"]
    gone = {
        level: share
        for level, share in trained["levels"].items()
        if share * filled >= _EXPECTED_ROWS
        and share >= 0.005
        and counts.get(level, 0) < 0.5 * share * filled
    }
    fresh = {
        level: n / filled
        for level, n in counts[counts >= max(3, 0.005 * filled)].items()
        if level not in known
    }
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
    # August after May, June and July is a new level, and so is a new doctor.
    is_one_for_one = len(pairs) == len(fresh) == len(gone) <= _MOST_RENAMED
    is_time = has_times_to_come(str(column.name), len(known))
    if is_time and not is_one_for_one:
        return None
    words = f"seems to have {which}, in {share} of the rows"
    return Change(words, _renamed(column, pairs), is_one_for_one and not is_time)


def _likeness(first: str, second: str) -> float:
    return difflib.SequenceMatcher(None, first.casefold()[:100], second.casefold()[:100]).ratio()
