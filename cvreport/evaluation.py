"""The cut: all that fitting hands on, as plain data. Nothing above it sees an estimator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from cvreport.arrays import Array, Floats, Ints, Mask
from cvreport.data.table import Table
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction
from cvreport.splits.resampling import Resampling, quoted_resampling
from cvreport.splits.splits import Splits

Cause = Literal[
    "candidate", "negative", "text", "gaps", "sparse", "memory", "column", "unconverged", ""
]


@dataclass(frozen=True)
class Failure:
    """An error or a warning of a fit."""

    summary: str  # the type and place, or our own words; safe to share
    cause: Cause = ""
    text: str = field(default="", compare=False)  # may quote a cell, so for the terminal alone


class Encoded(NamedTuple):
    """A feature with an encoding of its own."""

    column: str
    kind: str
    title: str
    method: str


class Setting(NamedTuple):
    params: dict[str, Any]
    text: str


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What a report may say about a model."""

    name: str
    features: tuple[str, ...] = ()
    encoded: tuple[Encoded, ...] = ()
    preprocess: bool = False
    scale: bool = True
    settings: tuple[Setting, ...] = ()  # those that tuning chooses between
    tune_folds: int = 0
    calibrate: Literal["sigmoid", "isotonic"] | None = None
    log_shift: float | None = None  # it learns the logarithm of the target plus this
    weighted: bool = True
    first_steps: tuple[str, ...] = ()  # the classes that get its features first
    parameters: str = ""  # of a model that the spec does not spell out
    guess: str = ""  # what a model that learns nothing predicts
    does: str = "guessing"  # the same, as it follows "better than"
    fits_each: int = 1  # a direct forecast has one for each step
    threshold: float | None = None
    recipe: tuple[tuple[str, str], ...] = ()  # its type and all that was set, for a later run
    outside: bool = False  # its predictions were made elsewhere
    frozen: bool = False  # a part of it was fitted elsewhere, and is never refitted

    @property
    def inner_runs(self) -> int:
        """How often it is cross-validated inside each training fold."""
        return len(self.settings) + bool(self.calibrate)

    @property
    def fits_each_split(self) -> int:
        return 0 if self.outside else self.fits_each * (1 + self.inner_runs * self.tune_folds)


@dataclass(frozen=True)
class HeldOut:
    """What one model predicted for the test rows of some splits."""

    splits: Splits
    predicted: Prediction  # in the order of `splits.test.rows`; zeros where a split failed
    chosen: Ints  # each split's tuning candidate
    inner_scores: Floats
    exact: Mask  # the splits that a shortcut solved
    errors: dict[int, Failure] = field(default_factory=dict)
    warnings: dict[Failure, int] = field(default_factory=dict)  # how many fits raised each
    train_scores: dict[int, Floats] = field(default_factory=dict)  # by split, for each metric
    whole_scores: dict[int, Floats] = field(default_factory=dict)  # of a draw, on every row
    shuffled: dict[int, Prediction] = field(default_factory=dict)  # by split; each set in turn

    @staticmethod
    def of(splits: Splits, predicted: Prediction | Failure) -> HeldOut:
        errors = {}
        if isinstance(predicted, Failure):
            errors = dict.fromkeys(range(len(splits)), predicted)
            predicted = Prediction(np.zeros(len(splits.test.rows), dtype=int))
        zeros = np.zeros(len(splits), dtype=int)
        return HeldOut(splits, predicted, zeros, zeros + np.nan, zeros > 0, errors)

    @staticmethod
    def joined(splits: Splits, pieces: Sequence[tuple[Ints, HeldOut]]) -> HeldOut:
        """Put pieces in their splits' places. A later piece replaces an earlier one."""
        places, parts = zip(*pieces, strict=True)
        rows = [splits.test.positions(indices) for indices in places]
        working = [part.predicted for part in parts if len(part.errors) < len(part.chosen)]
        outputs = {
            name: _placed(len(splits.test.rows), rows, [getattr(p.predicted, name) for p in parts])
            for name in vars(parts[0].predicted)
            if all(getattr(each, name) is not None for each in working or [parts[0].predicted])
        }
        by_split = {
            name: _placed(len(splits), places, [getattr(part, name) for part in parts])
            for name in ("chosen", "inner_scores", "exact")
        }
        return HeldOut(
            splits,
            Prediction(**outputs),
            errors={int(at[i]): each for at, part in pieces for i, each in part.errors.items()},
            warnings=dict(Counter(w for part in parts for w in Counter(part.warnings).elements())),
            train_scores={int(at[i]): s for at, p in pieces for i, s in p.train_scores.items()},
            whole_scores={int(at[i]): s for at, p in pieces for i, s in p.whole_scores.items()},
            shuffled={int(at[i]): s for at, p in pieces for i, s in p.shuffled.items()},
            **by_split,
        )

    def labelled(self, table: Table) -> LabelledPrediction:
        return LabelledPrediction.of(table, self.splits.test.rows, self.predicted)


def _placed(size: int, places: Sequence[Ints], arrays: Sequence[Array | None]) -> Any:
    given = [(at, array) for at, array in zip(places, arrays, strict=True) if array is not None]
    kind = np.result_type(*{array.dtype for _, array in given})
    whole = np.zeros((size, *given[0][1].shape[1:]), dtype=kind)
    for at, array in given:
        whole[at] = array
    return whole


@dataclass(frozen=True)
class Shuffles:
    """Test rows to predict again, with each set of columns taken from other rows in turn."""

    columns: tuple[tuple[str, ...], ...]
    repeats: int
    most_rows: int  # of a split

    def rows_of(self, test: Ints) -> Ints:
        """Some of a split's test rows, `repeats` times over."""
        return np.tile(test[:: -(-len(test) // self.most_rows)], self.repeats)


@dataclass(frozen=True)
class ExtraSplits:
    """What an analysis wants every fitted model to predict."""

    splits: Splits
    shuffles: Shuffles | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A table, its splits, and each model's predictions for their test rows."""

    table: Table
    metrics: tuple[Metric, ...]
    models: tuple[ModelInfo, ...]  # without the baselines
    baseline: ModelInfo  # that skill is judged against
    other_baselines: tuple[ModelInfo, ...] = ()  # of a forecast
    resamplings: tuple[Resampling, ...]
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)  # the analyses' keys of the spec
    # By model, and by a resampling's name or the key of an analysis's extra splits.
    held_out: Mapping[tuple[str, str], HeldOut] = field(default_factory=dict)
    extra: Mapping[tuple[str, str], HeldOut] = field(default_factory=dict)
    requests: Mapping[str, ExtraSplits] = field(default_factory=dict)  # that `extra` answers

    @property
    def quoted(self) -> Resampling:
        return quoted_resampling(self.resamplings)

    @property
    def all_models(self) -> tuple[ModelInfo, ...]:
        return (*self.models, *self.other_baselines, self.baseline)

    @property
    def saw_training(self) -> bool:
        """False where the splits served only a baseline beside predictions made elsewhere."""
        return bool(self.fitted_models or not self.models)

    @property
    def fitted_models(self) -> list[ModelInfo]:
        return [model for model in self.models if not model.outside]
