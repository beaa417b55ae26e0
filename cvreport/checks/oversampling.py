"""Rows that were made up between real ones, as SMOTE does, before the table was saved."""

import numpy as np

from cvreport.arrays import Floats
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, accept_line
from cvreport.checks.probe import FEWEST_ROWS, Probe
from cvreport.data.alike import neighbours_of_first
from cvreport.words import code, percent

_STRAIGHT = -0.9999  # the cosine of the angle that two neighbours make at a row
_LEAST_SHARE = 0.1
_OVER_OTHER_CLASSES = 5  # columns that follow from each other put rows of every class on lines
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 30
_TRIED_ROWS, _SEARCHED_ROWS, _MOST_CLASSES = 200, 10_000, 10


def _run(probe: Probe) -> Answer:
    table = probe.table
    if not table.classes:
        return None
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    # A sampler rounds whole numbers off the line, and grids make lines by chance.
    sample = probe.sample()
    columns = [n for n in probe.numeric_features if (probe.values(n, sample) % 1 > 0).any()]
    largest = np.argsort(-table.class_counts, kind="stable")[:_MOST_CLASSES]
    labels = [label for label in largest if table.class_counts[label] >= FEWEST_ROWS]
    if len(columns) < _FEWEST_COLUMNS or len(labels) < 2:
        return None
    shares = {}
    for label in labels:
        rows = probe.generator().permutation(np.flatnonzero(table.y == label))[:_SEARCHED_ROWS]
        shares[table.classes[label]] = _share_between(probe.matrix(columns[:_MOST_COLUMNS], rows))
    most, least = max(shares, key=shares.__getitem__), min(shares, key=shares.__getitem__)
    if shares[most] < max(_LEAST_SHARE, _OVER_OTHER_CLASSES * shares[least]):
        return []
    seen = (
        f"The table looks oversampled: {percent(shares[most])} of the {code(most)} rows tried lie "
        f"on a straight line between two others, against {percent(shares[least])} for "
        f"{code(least)}. A model is then tested on rows made from its training rows."
    )
    remedy = (
        "Use the table as it was before, and list `imblearn.over_sampling.SMOTE` under the "
        f"model's `steps`. If every row is real, add {accept_line('oversampled')}."
    )
    return [Finding("critical", seen, remedy, effect="flatters")]


def _share_between(matrix: Floats) -> float:
    """Of the first rows, the share that lie between two of their nearest neighbours."""
    steps = matrix[neighbours_of_first(matrix, _TRIED_ROWS)] - matrix[:_TRIED_ROWS, None]
    steps[np.count_nonzero(steps, axis=2) < _FEWEST_COLUMNS] = 0
    steps /= np.maximum(np.linalg.norm(steps, axis=2, keepdims=True), 1e-300)
    return float(((steps @ steps.transpose(0, 2, 1)).min((1, 2)) < _STRAIGHT).mean())


OVERSAMPLED = Check(
    "oversampled",
    "No class has many rows on lines between its others",
    _run,
    cannot_see="Rows made up in other ways, or a class that was thinned out",
)
