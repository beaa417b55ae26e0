"""A model trained on all rows. Its file names no class of cvreport's but this one."""

import pickle
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from cvreport.arrays import Array, Floats, Mask
from cvreport.data.identifiers import is_free_text, is_identifier
from cvreport.data.reading.reader import read_new_rows
from cvreport.data.reading.rules import CategoryRule, ColumnRule, rule_from_plain, rules_to_plain
from cvreport.data.table import Provenance, Table, is_text
from cvreport.fitting.learner import FeatureSource, Learner, encoded_by
from cvreport.fitting.preprocessing import Encoder
from cvreport.fitting.procedure import train
from cvreport.fitting.training import Fitted
from cvreport.imports import portable
from cvreport.metrics.metric import Prediction, with_threshold
from cvreport.metrics.ranking import leaning
from cvreport.shipping.profile import Profile, profile_of, prose_profile
from cvreport.splits.resampling import Nesting
from cvreport.stats.ranges import RangeRule

FORMAT = 2
_ROWS_AT_ONCE, _FEWEST_TO_RANK = 50_000, 100
_KEPT = (
    "features",
    "preprocess",
    "scale",
    "preset",
    "threshold",
    "chooses_solver",
    "weight_argument",
    "calibrate",
    "tune_folds",
    "log_shift",
    "takes_sparse",
)


class Model(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator that reads raw rows as its training table was read.

    `cvreport fit` saves one, and `joblib.load` opens it. It takes a pandas or polars DataFrame,
    in which it finds its columns by name, or an array with them in the order of
    `feature_names_in_`. A column that is absent or in another form raises a ValueError.

    Parameters
    ----------
    recipe : dict
        How to read the columns, and the unfitted estimator with the settings that tuning chose.
        `cvreport fit` writes it.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`. Empty for regression.
    feature_names_in_ : ndarray
        The columns that it reads.
    """

    __module__ = "cvreport"

    def __init__(self, recipe: dict[str, Any]) -> None:
        self.recipe = recipe

    def fit(self, X: Any, y: Any) -> Self:
        """Train it anew on other rows, with the same settings and classes. Returns itself."""
        learner, rules, labels = self._learner(), self.column_rules, self.recipe["labels"]
        frame, rows = self._read(X, rules), np.arange(len(y))
        y = pd.Index(labels).get_indexer(np.asarray(y)) if len(labels) else np.asarray(y, float)
        if len(labels) and (y < 0).any():
            raise ValueError(f"y holds labels other than {list(labels)}")
        table = Table(
            frame=frame,
            target="target",
            task="classification" if len(labels) else "regression",
            y=y,
            steps=rows,
            provenance=Provenance(rows, rows + 1, rules),
            **{key: self.recipe[key] for key in ("classes", "labels", "positive")},
        )
        fitted, *_ = train(FeatureSource(learner, frame, rules), table, rows, Nesting(), None, 0)
        return self._trained(fitted, frame)

    def predict(self, X: Any) -> Array:
        """The label or the number for each row.

        Of two classes, it is the positive one from the threshold of the spec's `decision` up, or
        else from the model's own `threshold`.
        """
        positive = self.recipe["positive"]
        if self.recipe.get("decision") and positive is not None:
            value = np.where(self._passes(self._predict(X)), positive, 1 - positive)
        else:
            value = self._predict(X).value
        predicted: Array = self.classes_[value] if len(self.classes_) else value
        return predicted

    @available_if(lambda self: self.recipe.get("decision"))  # type: ignore[untyped-decorator]
    def decide(self, X: Any) -> Mask:
        """Whether to act on each row, by the spec's `decision`.

        Under a capacity, that is the top share of 100 rows or more, with ties taken in order.
        Otherwise each row is held against the threshold.
        """
        return self.flags(self._predict(X))

    @available_if(lambda self: self.recipe.get("range"))  # type: ignore[untyped-decorator]
    def predict_range(self, X: Any) -> Floats:
        """For each row, the low and the high end of a range that should hold 90% of the time."""
        return np.column_stack(RangeRule(**self.recipe["range"]).around(self._predict(X).value))

    @available_if(lambda self: self._gives("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats | None:
        """The probabilities of each row, with a column for each of `classes_`."""
        return self._predict(X).proba

    @available_if(lambda self: self._gives("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats | None:
        """The estimator's scores. For two classes there is one, which rises with the second."""
        return self._predict(X).decision

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, or for regression R²."""
        metric = accuracy_score if len(self.classes_) else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def __repr__(self, *_: int) -> str:
        return f"Model({self.recipe['name']!r})"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if len(self.recipe["labels"]):
            return replace(tags, estimator_type="classifier", classifier_tags=ClassifierTags())
        return replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())

    def __getstate__(self) -> dict[str, Any]:
        """Plain values, with the estimators as bytes that carry the user's own classes."""
        return {"format": FORMAT, "recipe": self.recipe, "trained": getattr(self, "_stored", None)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > FORMAT:
            raise ValueError("a later cvreport saved this model. Upgrade cvreport to load it.")
        self.recipe = state["recipe"]
        if trained := state["trained"]:
            self._stored, self._levels = trained, trained["levels"]
            encoder = trained["encoder"] and Encoder(**trained["encoder"])
            self._fitted = Fitted(encoder=encoder, **pickle.loads(trained["fitted"]))
            self.classes_, self.n_features_in_ = self.recipe["labels"], len(self.recipe["features"])
            self.feature_names_in_ = np.array(self.recipe["features"], dtype=object)

    def _trained(self, fitted: Fitted, frame: pd.DataFrame) -> Self:
        learner = self._learner()
        names = [name for name in learner.features if not _is_prose(learner, frame[name])]
        texts = (name for name in names if is_text(frame[name]))
        trained = {
            "levels": {name: list(frame[name].cat.categories) for name in texts},
            "profiles": {name: profile_of(frame[name]) for name in names}
            | {n: prose_profile(frame[n]) for n in self.recipe["features"] if n not in names},
            "encoder": fitted.encoder and vars(fitted.encoder),
            "fitted": portable({k: v for k, v in vars(fitted).items() if k != "encoder"}),
        }
        self.__setstate__({"format": FORMAT, "recipe": self.recipe, "trained": trained})
        return self

    def _learner(self) -> Learner:
        kept = {key: self.recipe[key] for key in _KEPT if key in self.recipe}
        return Learner(
            name=self.recipe["name"],
            encoded=encoded_by(self.recipe.get("kinds", {})),
            chains=(pickle.loads(self.recipe["chain"]),),
            **kept,
        )

    @property
    def column_rules(self) -> dict[str, ColumnRule]:
        """How each feature is read."""
        return {name: rule_from_plain(rule) for name, rule in self.recipe["rules"].items()}

    def _gives(self, method: str) -> bool:
        if self.recipe.get("calibrate"):
            return method == "predict_proba"
        estimator = (
            self._fitted.estimator if hasattr(self, "_fitted") else self._learner().chains[0][-1]
        )
        return bool(len(self.recipe["labels"])) and hasattr(estimator, method)

    def _read(self, data: Any, rules: dict[str, ColumnRule]) -> pd.DataFrame:
        if isinstance(data, np.ndarray | list):
            data = pd.DataFrame(data, columns=list(rules)).infer_objects()
        if not len(frame := read_new_rows(data, rules)):
            raise ValueError("the data have no rows")
        return frame

    def _predict(self, data: Any) -> Prediction:
        return self.predict_typed(self._read(data, self._as_trained[1]))

    @cached_property
    def _as_trained(self) -> tuple[Learner, dict[str, ColumnRule]]:
        if not hasattr(self, "_fitted"):
            raise NotFittedError("this model is a clone. Call `fit` first.")
        return self._learner(), self.column_rules

    def predict_typed(self, frame: pd.DataFrame) -> Prediction:
        """For cvreport's own commands, which have read the columns already."""
        (learner, rules), encoder = self._as_trained, self._fitted.encoder
        frame = frame[list(learner.features)].copy(deep=False)
        # A booster knows a category by its number, and XGBoost rejects a new one.
        keeps_unseen = not learner.boosters()
        for name, known in self._levels.items():
            unseen = sorted(set(frame[name].cat.categories) - set(known)) if keeps_unseen else []
            frame[name] = frame[name].cat.set_categories(known + unseen)
        if encoder:
            encoder = encoder.with_levels(
                [
                    len(frame[name].cat.categories)
                    for name in self._levels
                    if name not in learner.kinds
                ]
            )
        source = FeatureSource(learner, frame, rules)
        # A piece at a time, as encoded rows take many times the room.
        pieces = np.array_split(np.arange(len(frame)), len(frame) // _ROWS_AT_ONCE + 1)
        made = Prediction.joined([self._fitted.predict(source.rows(p, encoder)) for p in pieces])
        return with_threshold(made, learner.threshold, self.recipe["positive"])

    def flags(self, predicted: Prediction) -> Mask:
        """For cvreport's own commands: `decide`, on what `predict_typed` gave."""
        rule, rows = self.recipe["decision"], len(predicted.value)
        if not rule["capacity"] or rows < _FEWEST_TO_RANK:
            return self._passes(predicted)
        order = np.argsort(-leaning(predicted, rule["class"]), kind="stable")
        top: Mask = np.argsort(order) < round(rule["capacity"] * rows)
        return top

    def _passes(self, predicted: Prediction) -> Mask:
        rule = self.recipe["decision"]
        passes: Mask = leaning(predicted, rule["class"]) >= rule["threshold"]
        return passes

    @property
    def profiles(self) -> dict[str, Profile]:
        """A summary of each training column. A file of cvreport 0.1 has none."""
        stored = self._stored.get("profiles", {})
        return {name: each | {"known": self._levels.get(name, [])} for name, each in stored.items()}


def _is_prose(learner: Learner, column: pd.Series) -> bool:
    """Whether it is free text or an ID whose levels no encoder needs. The file omits those."""
    is_own = is_text(column) and (is_free_text(column) or is_identifier("", column))
    is_raw = not learner.preprocess and not learner.boosters()
    return learner.kinds.get(column.name) == "text" or (is_own and is_raw)


def reading_rules(learner: Learner, table: Table) -> dict[str, ColumnRule]:
    """Free text keeps none of its cells, so a new one is no new level."""
    rules = {name: table.provenance.rules[name] for name in learner.features}
    for name, rule in rules.items():
        if isinstance(rule, CategoryRule) and _is_prose(learner, table.frame[name]):
            rules[name] = replace(rule, spellings={}, levels=(), dtype=None)
    return rules


def trained_model(
    learner: Learner, setting: int, fitted: Fitted, table: Table, rules: Mapping[str, Any]
) -> Model:
    """`rules` holds, as plain values, how to read a later file and what to make of a prediction."""
    reading = {name: rules_to_plain(rule) for name, rule in reading_rules(learner, table).items()}
    recipe = {
        **rules,
        "name": learner.name,
        "chain": portable(learner.chains[setting]),
        "rules": reading,
        "kinds": learner.kinds,
        **{key: getattr(learner, key) for key in _KEPT},
        **{key: getattr(table, key) for key in ("classes", "labels", "positive")},
    }
    return Model(recipe)._trained(fitted, table.frame)
