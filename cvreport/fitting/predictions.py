"""What one model said about the test rows of some splits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cvreport.arrays import Array, Floats, Ints, Mask
from cvreport.fitting.failures import Failure
from cvreport.metrics.metric import Outputs
from cvreport.splits.splits import Splits


@dataclass(frozen=True)
class Predictions:
    said: Outputs  # in the order of `splits.test.rows`; zeros where a split failed
    train_scores: Floats  # splits by metrics; NaN where not measured
    chosen: Ints  # each split's tuning candidate
    inner_scores: Floats
    exact: Mask  # the splits that a shortcut solved
    errors: dict[int, Failure] = field(default_factory=dict)
    warnings: dict[Failure, int] = field(default_factory=dict)  # how many fits raised each
    seconds: float = 0.0

    @staticmethod
    def blank(splits: Splits, metrics: int, error: Failure | None = None) -> Predictions:
        return Predictions(
            Outputs(np.zeros(len(splits.test.rows), dtype=int)),
            np.full((len(splits), metrics), np.nan),
            np.zeros(len(splits), dtype=int),
            np.full(len(splits), np.nan),
            np.zeros(len(splits), dtype=bool),
            dict.fromkeys(range(len(splits)), error) if error else {},
        )

    @staticmethod
    def joined(splits: Splits, pieces: Sequence[tuple[Ints, Predictions]]) -> Predictions:
        """Put pieces in their splits' places. A later piece replaces an earlier one."""
        rows = [splits.test.positions(indices) for indices, _ in pieces]
        places = [indices for indices, _ in pieces]
        parts = [piece for _, piece in pieces]

        def outputs(arrays: list[Array | None]) -> Array:
            return _placed(len(splits.test.rows), rows, arrays)

        working = [part.said for part in parts if len(part.errors) < len(part.chosen)]
        has_proba = bool(working) and all(said.proba is not None for said in working)
        has_decision = bool(working) and all(said.decision is not None for said in working)
        warnings: Counter[Failure] = Counter()
        for part in parts:
            warnings.update(part.warnings)
        return Predictions(
            Outputs(
                outputs([part.said.value for part in parts]),
                outputs([part.said.proba for part in parts]) if has_proba else None,
                outputs([part.said.decision for part in parts]) if has_decision else None,
            ),
            _placed(len(splits), places, [part.train_scores for part in parts]),
            _placed(len(splits), places, [part.chosen for part in parts]),
            _placed(len(splits), places, [part.inner_scores for part in parts]),
            _placed(len(splits), places, [part.exact for part in parts]),
            {int(at[i]): error for at, part in pieces for i, error in part.errors.items()},
            dict(warnings),
        )


def _placed(size: int, places: list[Ints], arrays: Sequence[Array | None]) -> Array:
    given = [(at, array) for at, array in zip(places, arrays, strict=True) if array is not None]
    kind = np.result_type(*{array.dtype for _, array in given})
    whole = np.zeros((size, *given[0][1].shape[1:]), dtype=kind)
    for at, array in given:
        whole[at] = array
    return whole
