"""A small, quick model that measures what a way of splitting does to the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.matrix import numbers_of, standardised
from cvreport.data.table import Table, is_text, renumbered

FEWEST_ROWS = 30
MOST_ROWS = 2000
_FOLDS = 3
_MOST_COLUMNS = 60
NO_COLUMNS = "the models' features are not at hand as columns"

Folds = list[tuple[Ints, Ints]]  # training and test rows


@dataclass(frozen=True)
class Trial:
    """The probe's held-out predictions."""

    truth: Floats  # one column for a number, one for each class
    predicted: Floats

    @property
    def losses(self) -> Floats:
        losses: Floats = ((self.predicted - self.truth) ** 2).sum(1)
        return losses

    @property
    def unexplained(self) -> float:
        return float(self.losses.mean() / max(self.truth.var(0).sum(), 1e-300))

    def worse_than(self, other: "Trial", units: Ints, ratio: float, errors: float = 2) -> bool:
        """Whether the loss is higher by that ratio, and by more than a few units could explain."""
        excess = np.bincount(renumbered(units), self.losses - other.losses)
        # Signed ranks find a small loss in most units, and the mean a large loss in some.
        ranks = np.sign(excess) * (np.argsort(np.argsort(np.abs(excess))) + 1)
        is_clear = any(e.sum() > errors * np.sqrt(len(e)) * e.std() for e in (excess, ranks))
        return is_clear and self.exceeds(other, ratio)

    def exceeds(self, other: "Trial", ratio: float) -> bool:
        return self.unexplained > max(ratio * other.unexplained, other.unexplained + 0.01)

    def words(self) -> str:
        if self.truth.shape[1] == 1:
            score = f"R² {1 - self.unexplained:.2f}".replace("-", "−")
            return f"{score} (worse than guessing)" if self.unexplained > 1.005 else score
        is_right = self.predicted.argmax(1) == self.truth.argmax(1)
        recalls = [is_right[label > 0].mean() for label in self.truth.T if label.any()]
        return f"balanced accuracy {np.mean(recalls):.2f}"


@dataclass(frozen=True)
class Probe:
    table: Table
    features: tuple[str, ...]  # those that any model of the spec uses
    seed: int
    accept: Sequence[str] = ()  # so that what is accepted does not hide the next finding
    has_structure: bool = False  # an earlier check has named what makes rows alike

    @property
    def obstacle(self) -> str:
        if not self.features:
            return NO_COLUMNS
        return f"fewer than {FEWEST_ROWS} rows" if len(self.table) < FEWEST_ROWS else ""

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def sample(self, units: Ints | None = None) -> Ints:
        """Some rows, in table order: whole units where they are small enough."""
        rows, generator = len(self.table), self.generator()
        if rows <= MOST_ROWS:
            return np.arange(rows)
        if units is None:
            return np.sort(generator.choice(rows, MOST_ROWS, replace=False))
        turn = generator.permutation(int(units.max()) + 1)[units]
        enough = max(40, int(np.searchsorted(np.bincount(turn).cumsum(), MOST_ROWS)))
        whole = np.flatnonzero(turn < enough)
        return np.sort(generator.permutation(whole)[:MOST_ROWS])

    def stretches(self, size: int) -> Ints:
        """Ten runs of neighbouring rows, since a random sample would part rows that are alike."""
        rows = len(self.table)
        if rows <= size:
            return np.arange(rows)
        return (np.arange(10)[:, None] * (rows // 10) + np.arange(size // 10)).ravel()

    def folds(self, rows: Ints, units: Ints | None) -> Folds:
        """Random folds of whole units, as positions in `rows`."""
        units = np.arange(len(rows)) if units is None else renumbered(units[rows])
        fold = (self.generator().permutation(int(units.max()) + 1) % _FOLDS)[units]
        pairs = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(_FOLDS)]
        return [(train, test) for train, test in pairs if len(train) and len(test)]

    def values(self, name: str, rows: Ints) -> Floats:
        return numbers_of(self.table.frame[name], rows)

    def matrix(self, names: Sequence[str], rows: Ints) -> Floats:
        return standardised(self.table.frame, names, rows)

    def truth(self, rows: Ints) -> Floats:
        y = self.table.y[rows]
        if self.table.classes:
            return np.eye(len(self.table.classes))[y]
        # A few extreme values would otherwise decide every comparison.
        low, high = np.quantile(y, [0.01, 0.99])
        return (np.clip(y, low, high) if low < high else y)[:, None]

    def residuals(self, rows: Ints) -> Floats:
        """What a straight line through the numeric features leaves of the target."""
        truth = self.truth(rows)
        return less_fit(
            truth[:, np.argsort(-truth.var(0), kind="stable")[:10]],
            self.matrix(self.numeric_features[: min(30, len(rows) // 10)], rows),
        )

    @cached_property
    def numeric_features(self) -> list[str]:
        return [name for name in self.features if not is_text(self.table.frame[name])]

    def trial(self, rows: Ints, folds: Folds, without: Sequence[str] = ()) -> Trial:
        """Predictions for the tested rows, in the order of `rows`."""
        from sklearn.ensemble import ExtraTreesRegressor

        names = [name for name in self.features if name not in without]
        matrix, truth = self.matrix(names, rows), self.truth(rows)
        if matrix.shape[1] > _MOST_COLUMNS:
            matrix = matrix[:, self.generator().permutation(matrix.shape[1])[:_MOST_COLUMNS]]
        predicted = np.full(truth.shape, np.nan)
        for train, test in folds:
            model = ExtraTreesRegressor(
                20, max_features=min(matrix.shape[1], 15), random_state=self.seed
            )
            model.fit(
                matrix[train], truth[train].squeeze(1) if truth.shape[1] == 1 else truth[train]
            )
            predicted[test] = model.predict(matrix[test]).reshape(len(test), -1)
        tested = ~np.isnan(predicted[:, 0])
        return Trial(truth[tested], predicted[tested])


def less_fit(signal: Floats, columns: Floats) -> Floats:
    """What least squares on the columns, with an intercept, leaves of a signal."""
    matrix = np.column_stack([np.ones(len(signal)), columns])
    left: Floats = signal - matrix @ np.linalg.lstsq(matrix.T @ matrix, matrix.T @ signal, 1e-10)[0]
    return left
