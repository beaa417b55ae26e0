"""Whether a later file is broken: column by column, and only where the model relies on it."""

import itertools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cvreport.arrays import Floats
from cvreport.data.reading.later import LaterRows
from cvreport.data.table import is_text
from cvreport.errors import Refused, refusal
from cvreport.imports import described
from cvreport.metrics.metric import Prediction
from cvreport.metrics.ranking import leaning
from cvreport.shipping.changes import changes_in, distance, far_outside
from cvreport.shipping.model import Model
from cvreport.shipping.profile import Profile, drawn, profile_of
from cvreport.words import code, count, names, percent

_TRIED_ROWS = 500
_MOVED = 0.15  # of the span of training's values
MINDED = 0.005  # of the variance of the predictions
_MORE_GAPS, _MOSTLY_GAPS, _MORE_NEW_LEVELS = 0.1, 0.9, 0.05  # shares of the rows
# Whether outcomes show mended columns to be clearly better, or no better. None if they cannot.
Judge = Callable[[dict[str, pd.Series]], bool | None]


@dataclass(frozen=True)
class Fault:
    column: str
    words: str  # follows the column's name in a sentence, and quotes no cell
    is_broken: bool = True  # or else only worth knowing
    mended: pd.Series | None = None
    weight: float = 0  # the share of the predictions' variance that the column carries
    detail: str = ""  # may quote a cell, so for the terminal alone
    stops_predicting: bool = True
    is_minded: bool = True  # whether it moves the predictions

    @property
    def message(self) -> str:
        return f"{code(self.column)} {self.words}."


def predicted_by(model: Model, frame: pd.DataFrame) -> Prediction:
    try:
        with warnings.catch_warnings(action="ignore"):
            return model.predict_typed(frame)
    except Exception as error:  # a model of the user's own may raise anything
        blank = [name for name in model.feature_names_in_ if frame[name].isna().all()]
        hint = f" The file lacks, or has no value in, {names(blank)}." if blank else ""
        raise refusal(
            f"the model cannot predict the later rows ({described(error)}).{hint}"
        ) from None


class Sensitivity:
    """How far a model's predictions for some rows move with each column."""

    def __init__(self, model: Model, frame: pd.DataFrame, profiles: Mapping[str, Profile]) -> None:
        # No text of training is kept to try, so free text always counts.
        self._profiles = {name: each for name, each in profiles.items() if "is_prose" not in each}
        self._model, self._weights = model, dict[str, float]()
        self._frame, self._harms = frame.iloc[:: len(frame) // _TRIED_ROWS + 1], dict[str, float]()

    def _predicted(self, frame: pd.DataFrame) -> Floats:
        made = predicted_by(self._model, frame)
        labels = range(len(self._model.classes_))
        return np.column_stack([leaning(made, label) for label in labels] or [made.value])

    def _drawn(self, seed: int) -> pd.DataFrame:
        """Rows of unrelated columns, since the file's own may be broken or all alike."""
        generator = np.random.default_rng(seed)
        rows = self._frame.iloc[np.arange(_TRIED_ROWS) % len(self._frame)].reset_index(drop=True)
        return rows.assign(**{n: drawn(p, rows[n], generator) for n, p in self._profiles.items()})

    @cached_property
    def _usual(self) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
        first = self._drawn(0)
        return first, self._drawn(1), self._predicted(first)

    def of(self, name: str) -> float:
        if name not in self._profiles:
            return 1
        if name not in self._weights:
            first, second, usual = self._usual
            moved = self._predicted(first.assign(**{name: second[name]})) - usual
            self._weights[name] = self._share(moved)
        return self._weights[name]

    def _share(self, moved: Floats) -> float:
        """A change in the predictions, as a share of their usual variance."""
        return min(1.0, float((moved**2).mean() / 2 / max(self._usual[2].var(0).mean(), 1e-300)))

    def at_most(self, name: str) -> float:
        """With training's values or the file's own, whichever move the predictions more."""
        if name not in self._harms:
            self._harms[name] = self.harm(name)
        return max(self.of(name), self._harms[name])

    def harm(self, name: str, instead: pd.Series | None = None) -> float:
        """As `of`, with the file's own values. Extreme ones can make a minor column matter."""
        if name not in self._profiles:
            return 1
        first, _, whole = self._usual
        rows = self._frame.index[np.arange(_TRIED_ROWS) % len(self._frame)]

        def predicted(column: pd.Series) -> Floats:
            return self._predicted(first.assign(**{name: column[rows].reset_index(drop=True)}))

        try:
            whole = whole if instead is None else predicted(instead)
            return self._share(predicted(self._frame[name]) - whole)
        except Refused:
            return 1


def find_faults(
    model: Model, rows: LaterRows, sensitivity: Sensitivity, judge: Judge = lambda _: None
) -> list[Fault]:
    """The broken columns first."""
    profiles, found = model.profiles, []
    now = {name: profile_of(rows.frame[name]) for name in profiles if "sizes" in profiles[name]}
    moved = {
        name: each
        for name, each in now.items()
        if "quantiles" in each  # the sampled rows of a long file may all be blank
        and rows.frame[name].count() >= 30
        and distance(each["quantiles"], profiles[name]["quantiles"]) > _MOVED
    }
    swapped = _swapped_columns(rows.frame, profiles, moved, judge)
    for name in model.feature_names_in_:
        if fault := swapped.get(name) or _fault_in(name, rows, profiles, now, moved, judge):
            detail = rows.faults.get(name, "") if fault.mended is None else ""
            fault = replace(fault, weight=sensitivity.of(name), detail=detail)
            least = MINDED if fault.mended is None else MINDED / 5
            if fault.weight <= MINDED and sensitivity.harm(name, fault.mended) <= least:
                words = f"{fault.words}, but the model all but ignores that"
                fault = replace(fault, words=words, is_broken=False, is_minded=False)
            found.append(fault)
    return sorted(found, key=lambda each: (not each.is_broken, -each.weight))


def _swapped_columns(
    frame: pd.DataFrame, profiles: Mapping[str, Profile], moved: dict[str, Profile], judge: Judge
) -> dict[str, Fault]:
    """Two numbers that each look as the other did."""
    found = {}
    for pair in itertools.combinations(list(moved)[:50], 2):
        others = dict(zip(pair, pair[::-1], strict=True))
        mends = {name: frame[other] for name, other in others.items()}
        gaps = (
            distance(moved[b]["quantiles"], profiles[a]["quantiles"]) for a, b in others.items()
        )
        if max(gaps) < _MOVED / 3 and judge(mends) is not False:
            for name, other in others.items():
                found[name] = Fault(
                    name, f"seems to hold the values of {code(other)}", mended=mends[name]
                )
    return found


def _moved_otherwise(
    scale: float, profiles: Mapping[str, Profile], moved: dict[str, Profile]
) -> int:
    """How many columns moved, but not by this factor."""
    factors = (
        np.median(np.divide(now["sizes"], profiles[name]["sizes"])) if "sizes" in now else 1
        for name, now in moved.items()
    )
    return sum(not 0.9 < factor / scale < 1.1 for factor in factors)


def _fault_in(
    name: str,
    rows: LaterRows,
    profiles: Mapping[str, Profile],
    now: dict[str, Profile],
    moved: dict[str, Profile],
    judge: Judge,
) -> Fault | None:
    column, size, trained = rows.frame[name], len(rows.frame), profiles.get(name)
    if name in rows.absent:
        return Fault(name, "is not in the file")
    for change in changes_in(column, trained, now.get(name, {})) if trained else ():
        is_better = judge({name: change.undone})
        if is_better or (change.is_sure and is_better is None):
            # A season or a subgroup moves many columns, each by its own factor.
            if (
                0 < abs(np.log10(change.scale)) < 0.95
                and _moved_otherwise(change.scale, profiles, moved) > 2
            ):
                return Fault(name, f"{change.words} or another kind of row", is_broken=False)
            return Fault(name, change.words, mended=change.undone)
    if (unread := rows.unread.get(name, 0)) or name in rows.faults:
        words = f"has {count(unread, 'cell')} that cannot be read as in training"
        is_broken = name in rows.faults or unread > 0.01 * size + 2
        return Fault(name, words if unread else "is not written as in training", is_broken)
    if not trained:
        return None
    gaps, noise = float(column.isna().mean()), 2 / np.sqrt(size)
    if gaps - trained["gaps"] > _MORE_GAPS + noise:
        words = (
            f"is blank in {percent(gaps)} of the rows, against {percent(trained['gaps'])} in "
            "training"
        )
        return Fault(name, words, stops_predicting=gaps > _MOSTLY_GAPS)
    words = _oddity(column, trained, noise)
    return Fault(name, words, is_broken=False) if words else None


def _oddity(column: pd.Series, trained: Profile, noise: float) -> str:
    """What may be a fault, and may be true of these rows."""
    if not column.count():
        return "is blank" if trained["gaps"] < 0.5 else ""
    if is_text(column):
        unseen = float((column.notna() & ~column.isin(trained["known"])).mean())
        if trained["known"] and unseen > 2 * trained["once"] + _MORE_NEW_LEVELS + noise / 2:
            return f"has levels that training never had, in {percent(unseen)} of the rows"
        return ""
    if "bulk" not in trained or trained["counts_up"]:
        return ""
    if far := int(far_outside(column, trained).sum()):
        return f"has {count(far, 'value')} far outside all of training's"
    is_constant = column.count() >= 30 and column.min() == column.max()
    if is_constant and len(set(trained["quantiles"])) > 5:
        return "has one value in every row"
    return ""
