"""A model as estimator objects, ready to be fitted on any rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvreport.arrays import Floats, Ints, take_rows
from cvreport.data.reading.rules import ColumnRule
from cvreport.data.table import Table, as_declared, is_date, is_text
from cvreport.evaluation import Encoded, ModelInfo
from cvreport.fitting import libraries
from cvreport.fitting.encodings.catalog import ENCODINGS
from cvreport.fitting.encodings.encoding import Fold
from cvreport.fitting.preprocessing import Columns, Encoder, days_of
from cvreport.fitting.presets import MODEL_TYPES, OTHER_COST
from cvreport.fitting.shuffling import shuffled_columns
from cvreport.metrics.metric import Prediction
from cvreport.splits.inner import inner_splits
from cvreport.splits.resampling import Nesting

# More in time, since no inner split tests the first period, which then gets no encoding.
_INNER_FOLDS, _FORWARD_FOLDS = 5, 10


@dataclass(frozen=True)
class GivenData:
    """`X` as the caller passed it, and where the table's rows stand in it."""

    data: Any
    places: Ints
    titles: Sequence[str]  # what the table calls its columns


@dataclass(frozen=True, kw_only=True)
class Learner(ModelInfo):
    chains: tuple[tuple[Any, ...], ...] = ()  # for each setting: unfitted steps, then the estimator
    sharing_sets: tuple[tuple[int, ...], ...] = ()  # the settings that one fit serves together
    preset: str = ""  # its model type, where it has one
    width: int = 0  # columns after encoding
    weight_argument: str | None = None
    takes_sparse: bool = False
    has_shortcut: bool = False
    chooses_solver: bool = False
    cache_tag: str | None = None
    given: GivenData | None = None  # then it also gets the caller's own labels
    made_elsewhere: Prediction | None = None  # for every row of the table

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(**{each.name: getattr(self, each.name) for each in fields(ModelInfo)})

    @cached_property
    def is_trusted(self) -> bool:
        """Whether it runs only code that is known not to crash a process: scikit-learn's own."""
        if self.preset and len(self.chains[0]) == 1:
            return True
        return all(
            map(libraries.is_scikit_learn, (link for chain in self.chains for link in chain))
        )

    @property
    def kinds(self) -> dict[str, str]:
        return {each.column: each.kind for each in self.encoded if each.column in self.features}

    @property
    def splits_inside(self) -> bool:
        """Whether its training rows are split again, as the outer splits are."""
        return bool(self.inner_runs) or any(ENCODINGS[k].splits_inside for k in self.kinds.values())

    def with_shuffled(self, rows: Ints, names: Sequence[str], order: Ints) -> "Learner":
        """For a table of these rows alone, in which some columns are put in another order."""
        if not (given := self.given):
            return self
        data = shuffled_columns(
            take_rows(given.data, given.places[rows]), given.titles, names, order
        )
        return replace(self, given=GivenData(data, np.arange(len(order)), given.titles))

    def rough_seconds(self, rows: float) -> float:
        cost = MODEL_TYPES[self.preset].cost if self.preset else OTHER_COST
        return self.fits_each_split * (0.001 + cost * (rows * self.width / 1e6 + 0.03))

    def boosters(self, chain: Sequence[Any] = ()) -> list[Any]:
        """The estimators that get the table's raw columns, and read categories themselves."""
        if self.preprocess or self.given:
            return []
        first = next(link for link in chain or self.chains[0] if not hasattr(link, "fit_resample"))
        return list(filter(libraries.reads_categories, libraries.first_readers(first)))


class FeatureSource:
    """A learner's features, from which any rows can be handed to its estimator."""

    def __init__(self, learner: Learner, frame: Any, rules: dict[str, ColumnRule]) -> None:
        """`frame` is a DataFrame, or for the default preprocessing its `Columns`."""
        self.learner = learner
        self._own = [(ENCODINGS[kind], frame[name]) for name, kind in learner.kinds.items()]
        self.data: Any
        if learner.given:
            self.data = learner.given.data
        elif isinstance(frame, Columns):
            self.data = frame
        elif learner.preprocess:
            self.data = Columns.of(frame, [n for n in learner.features if n not in learner.kinds])
        elif boosters := learner.boosters():
            self.data = _for_boosters(frame[list(learner.features)], rules, boosters)
        else:
            self.data = as_declared(frame[list(learner.features)], rules)

    def training(
        self, table: Table, rows: Ints, nesting: Nesting, seed: int
    ) -> tuple[Encoder | None, Any]:
        """What is learnt from these rows, and the rows as the estimator gets them."""
        if not self.learner.preprocess:
            return None, self.rows(rows, None)
        encoder = Encoder.fit(self.data, rows, self.learner.scale)
        if not self._own:
            return encoder, encoder.transform(self.data, rows)
        folds = _FORWARD_FOLDS if table.ordered else _INNER_FOLDS
        fold = Fold(
            rows=rows,
            targets=self._targets(table),
            inner_splits=cache(lambda: inner_splits(table, rows, nesting, folds, seed)),
            takes_sparse=self.learner.takes_sparse,
            seed=seed,
        )
        learnt, parts = zip(
            *(encoding.fit(column, fold) for encoding, column in self._own), strict=True
        )
        encoded = _side_by_side(encoder.transform(self.data, rows), *parts)
        return replace(encoder, learnt=learnt), encoded

    def _targets(self, table: Table) -> Floats:
        if table.classes:
            labels = np.arange(len(table.classes)) if table.positive is None else [table.positive]
            return np.where(table.y[:, None] == labels, 1.0, 0.0)
        shift = self.learner.log_shift
        return (table.y if shift is None else np.log(table.y + shift))[:, None]

    def rows(self, rows: Ints, encoder: Encoder | None) -> Any:
        if encoder:
            own = zip(self._own, encoder.learnt, strict=True)
            parts = (encoding.transform(learnt, column, rows) for (encoding, column), learnt in own)
            return _side_by_side(encoder.transform(self.data, rows), *parts)
        return take_rows(self.data, self.learner.given.places[rows] if self.learner.given else rows)


def _side_by_side(*parts: Any) -> Any:
    if any(map(sparse.issparse, parts)):
        return sparse.hstack([sparse.csr_matrix(each) for each in parts], format="csr")
    return np.hstack(parts) if parts[1:] else parts[0]


def _for_boosters(
    frame: pd.DataFrame, rules: dict[str, ColumnRule], boosters: list[Any]
) -> pd.DataFrame:
    """They reject dates and some punctuation in names, and CatBoost a missing category."""
    declared = [name for name in frame if rules[name].dtype == "category"]
    frame = frame.assign(**{name: rules[name].as_declared(frame[name]) for name in declared})
    frame = frame.assign(**{n: days_of(frame[n]) for n in frame if is_date(frame[n])})
    if any(libraries.library_of(type(each)) == "catboost" for each in boosters):
        texts = [name for name in frame if is_text(frame[name])]
        frame = frame.assign(**{n: frame[n].cat.add_categories("").fillna("") for n in texts})
    names = [re.sub(r'[\[\]{}<>:",]', f"_{i}_", name) for i, name in enumerate(frame)]
    return frame.set_axis(names, axis=1)


def encoded_by(kinds: Mapping[str, str]) -> tuple[Encoded, ...]:
    return tuple(
        Encoded(name, kind, ENCODINGS[kind].title, ENCODINGS[kind].method)
        for name, kind in kinds.items()
    )
