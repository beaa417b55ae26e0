"""A model trained on all rows, which reads raw DataFrames as its training table was read."""

import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Array, Floats
from cvreport.fitting.fit import Fitted, Inputs, boosters_of
from cvreport.metrics.metric import Outputs
from cvreport.table.reading.reader import read_new_rows
from cvreport.table.reading.rules import ColumnRule
from cvreport.table.table import Table, is_text


@dataclass(frozen=True)
class Predictor:
    fitted: Fitted
    rules: dict[str, ColumnRule]
    levels: dict[str, list[str]]
    classes_: Array

    @staticmethod
    def of(fitted: Fitted, table: Table) -> "Predictor":
        frame, features = table.frame, fitted.recipe.features
        labels: Array = np.array(table.classes, dtype=object)
        if table.classes and not is_text(frame[table.target]):
            labels = pd.to_numeric(labels)
        elif [label.lower() for label in table.classes] == ["false", "true"]:
            labels = np.array([False, True])
        levels = {
            name: list(frame[name].cat.categories) for name in features if is_text(frame[name])
        }
        return Predictor(fitted, {name: table.rules[name] for name in features}, levels, labels)

    def predict(self, data: pd.DataFrame) -> Array:
        value = self._outputs(data).value
        return self.classes_[value] if len(self.classes_) else value

    def predict_proba(self, data: pd.DataFrame) -> Floats:
        """One column for each of `classes_`."""
        if (proba := self._outputs(data).proba) is None:
            raise AttributeError("this model gives no probabilities")
        return proba

    def _outputs(self, data: pd.DataFrame) -> Outputs:
        frame = read_new_rows(data, self.rules)
        # A booster knows a category by its number, and XGBoost rejects a new one.
        keeps_unseen = self.fitted.encoder or not boosters_of(
            self.fitted.recipe.candidates[0].chain
        )
        for name, known in self.levels.items():
            unseen = sorted(set(frame[name].cat.categories) - set(known))
            frame[name] = frame[name].cat.set_categories(known + unseen if keeps_unseen else known)
        encoder = self.fitted.encoder
        if encoder:
            encoder = encoder.with_levels([len(frame[name].cat.categories) for name in self.levels])
        return self.fitted.outputs(
            Inputs.of(self.fitted.recipe, frame, self.rules).rows(np.arange(len(frame)), encoder)
        )


class Packed:
    """Saves as the predictor itself, together with any of the user's own classes."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._pickled,)
