"""Held-out predictions that were made elsewhere, read from their columns."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from cvreport.arrays import Floats, Mask
from cvreport.data.columns import existing_column
from cvreport.data.table import Table, is_text
from cvreport.data.target import find_class
from cvreport.errors import refusal
from cvreport.metrics.metric import Prediction, likeliest
from cvreport.words import code, names, suggestion, yaml_word

_REVERSED_BELOW = 0.001  # the chance that a column of noise is refused
_ROUNDING = 0.011  # of probabilities saved with two decimals


def read_predictions(given: str | dict[str, str], table: Table) -> Prediction:
    """For every row of the table. Its value is NaN, or -1 for a class, where a row has none."""
    if isinstance(given, dict):
        return _from_probabilities(_by_class(given, table), table)
    column = _column(given, table)
    if not table.classes:
        return Prediction(_numbers(column))
    labels = {value: find_class(value, table.classes) for value in column.dropna().unique()[:300]}
    if None not in labels.values():
        return Prediction(column.astype(object).map(labels).fillna(-1).to_numpy(dtype=int))
    if table.positive is None or is_text(column):
        stray = next(value for value, label in labels.items() if label is None)
        raise refusal(
            f"{code(given)} holds {code(stray)}, which is no class. Give labels, or a column of "
            "probabilities for each class, as `{class: column}`."
        )
    proba = np.column_stack([1 - _probabilities(column, table), _numbers(column)])
    _refuse_reversed(column, table, table.positive)
    return _from_probabilities(proba if table.positive else proba[:, ::-1], table)


def _refuse_reversed(column: pd.Series, table: Table, positive: int) -> None:
    """A column that is clearly lower for the positive class is probably about the other one."""
    sides = (column[table.y == label].dropna() for label in (positive, 1 - positive))
    with warnings.catch_warnings(action="ignore"):  # a side may be empty or constant
        is_reversed = mannwhitneyu(*sides, alternative="less").pvalue < _REVERSED_BELOW
    if is_reversed:
        meant, other = table.classes[positive], table.classes[1 - positive]
        line = f"predictions: {{{yaml_word(other)}: {yaml_word(str(column.name))}}}"
        raise refusal(
            f"{code(column.name)} is clearly lower for {code(meant)}, the positive class. If it is "
            f"the probability of {code(other)}, write {code(line)}. If not, name "
            f"{code(meant)} there."
        )


def lacking(predicted: Prediction) -> Mask:
    value = predicted.value
    lacks: Mask = np.isnan(value) if value.dtype.kind == "f" else value < 0
    return lacks


def _column(name: str, table: Table) -> pd.Series:
    found = existing_column(name, list(table.frame))
    if found == table.target:
        raise refusal(f"{code(found)} is the target itself. Name the column of predictions.")
    return table.frame[found]


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind != "f":
        raise refusal(f"{code(column.name)} does not hold numbers.")
    numbers: Floats = column.to_numpy()
    return numbers


def _probabilities(column: pd.Series, table: Table) -> Floats:
    if (is_odd := np.abs((numbers := _numbers(column)) - 0.5) > 0.5).any():
        raise refusal(
            f"{code(column.name)} is {numbers[is_odd][0]:g} on line "
            f"{table.provenance.lines[is_odd][0]}, and a probability is from 0 to 1."
        )
    return numbers


def _by_class(given: dict[str, str], table: Table) -> Floats:
    if not table.classes:
        raise refusal("a regression has no classes. Name one column.")
    proba = {}
    for label, name in given.items():
        if (found := find_class(label, table.classes)) is None:
            raise refusal(f"no class {code(label)}. {suggestion(label, table.classes)}")
        proba[found] = _probabilities(_column(name, table), table)
    if len(proba) == 1 and len(table.classes) == 2:
        proba |= {1 - label: 1 - each for label, each in proba.items()}
    if absent := [name for at, name in enumerate(table.classes) if at not in proba]:
        raise refusal(f"no column is given for {names(absent)}. Name one for every class.")
    whole = np.column_stack([proba[label] for label in sorted(proba)])
    if (is_odd := np.abs(whole.sum(1) - 1) > _ROUNDING * max(1, len(proba) / 2)).any():
        line = table.provenance.lines[is_odd][0]
        raise refusal(f"the probabilities on line {line} sum to {whole[is_odd][0].sum():g}, not 1.")
    return whole


def _from_probabilities(proba: Floats, table: Table) -> Prediction:
    return Prediction(np.where(np.isnan(proba).any(1), -1, likeliest(proba, table.positive)), proba)
