"""An entry of a spec's `models`."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from cvreport import limits
from cvreport.fitting.presets import BASELINE, FORECAST_RULES, MODEL_TYPES, NAIVE_RULES
from cvreport.options import Many, Options, Params, Text, keyword, typed
from cvreport.words import code, names, suggestion


def _known_type(name: str) -> str:
    if name not in MODEL_TYPES and "." not in name:
        raise ValueError(
            f"unknown model type {code(name)}. {suggestion(name, MODEL_TYPES)} "
            "Any other estimator goes by its import path."
        )
    return name


def _values(given: Any) -> list[Any]:
    if isinstance(given, np.ndarray | range):
        if len(given[: limits.SPEC_VALUES + 1]) > limits.SPEC_VALUES:
            raise ValueError(f"a grid may list {limits.SPEC_VALUES:,} values. List fewer.")
        return list(np.asarray(given).tolist())
    return given if isinstance(given, list) else [given]


def _grid(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    return {key: _values(each) for key, each in typed(given).items()}


def short_form(given: Any) -> Any:
    """`logistic` is short for `{type: logistic}`, and `m.joblib` for `{file: m.joblib}`."""
    if isinstance(given, str) and given.lower().endswith((".joblib", ".pkl", ".pickle")):
        return {"file": given}
    return {"type": given} if isinstance(given, str) or hasattr(given, "fit") else given


class StepOptions(Options):
    type: str
    """A transformer or an imbalanced-learn sampler, by import path."""
    params: Params = {}
    """Passed to the class."""


Step = Annotated[StepOptions, BeforeValidator(short_form, json_schema_input_type=str | StepOptions)]


class ModelOptions(Options):
    type: Annotated[str, BeforeValidator(keyword), AfterValidator(_known_type)] = ""
    """A model type; an estimator class by import path; or an estimator, or a function that makes
    one, in a module beside the spec. Give this, `file` or `predictions`."""
    file: Text | None = None
    """An estimator saved with joblib, which is cloned and refitted on the raw columns."""
    predictions: Text | dict[Text, Text] | None = None
    """The column of held-out predictions made elsewhere: a value, a label, or the positive class's
    probability. Or `{class: column}`, for each class's probability. Never a feature."""
    name: Text = ""
    """The name in the report. By default the type."""
    params: Params = {}
    """Passed to the class. A mapping with a `type` becomes a nested estimator."""
    steps: Many[Step] = []
    """Run after the default preprocessing, and fitted on training rows only."""
    features: Annotated[Many[Text], Field(min_length=1)] | None = None
    """This model's own columns, in place of the dataset's."""
    scale: bool = True
    """Standardise the numeric columns."""
    preprocess: bool = True
    """With `false`, the model gets the DataFrame with no imputing, scaling or encoding.
    That is the default for a `file`, and for an own estimator that starts with a transformer."""
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """Predict the positive class from this probability up."""
    calibrate: Annotated[Literal["sigmoid", "isotonic"], BeforeValidator(keyword)] | None = None
    """Turn its scores into probabilities, by a map learnt inside each training fold."""
    log_target: bool = False
    """Learn the target's logarithm, of 1 more if it has zeros. Scores are on the original scale."""
    tune: Annotated[
        dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_grid)
    ] = {}
    """Values to search inside each training fold. For a step, write `pca__n_components`."""
    tune_folds: int = Field(default=3, ge=2)
    """Inner folds of the search, and of calibration."""
    tune_samples: int | None = Field(default=None, ge=1)
    """Try only this many combinations, drawn with the seed."""
    cache_tag: Text | None = None
    """Lets fits of your own code be cached. Change it when anything that the code reads does."""
    _estimator: Any = PrivateAttr(None)  # from Python

    @property
    def estimator(self) -> Any:
        return self._estimator

    @property
    def default_name(self) -> str:
        if self._estimator is not None:  # a pipeline goes by its last step
            return type(getattr(self._estimator, "steps", [[self._estimator]])[-1][-1]).__name__
        column = "predictions" if isinstance(self.predictions, dict) else self.predictions
        return self.type or column or PurePath(self.file or "").stem

    @property
    def prediction_columns(self) -> list[str]:
        given = self.predictions
        return list(given.values()) if isinstance(given, dict) else list(filter(None, [given]))

    @property
    def is_baseline(self) -> bool:
        """With any setting, the type `baseline` is a model like the others."""
        return self.type in (BASELINE, *NAIVE_RULES) and not (
            self.params
            or self.tune
            or self.steps
            or self.threshold
            or self.calibrate
            or self.log_target
        )

    @model_validator(mode="wrap")
    @classmethod
    def _takes_an_estimator(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        live = given.get("type") if isinstance(given, dict) else None
        if not hasattr(live, "fit"):
            return validate(given)
        if isinstance(live, type):
            raise ValueError(f"{code(live.__name__)} is a class. Pass an estimator made from it.")
        options = validate(given | {"type": f"{type(live).__module__}.{type(live).__name__}"})
        options._estimator = live
        return options

    @model_validator(mode="after")
    def _is_one_kind_of_model(self) -> Self:
        if self.name == BASELINE and self.type != BASELINE:
            raise ValueError("the name `baseline` is kept for the baseline. Choose another.")
        if (sources := sum(map(bool, (self.type, self.file, self.predictions)))) != 1:
            raise ValueError(
                "give only one of `type`, `file` and `predictions`."
                if sources
                else "`type` is missing. Add it."
            )
        if self.type in FORECAST_RULES and (unused := self.model_fields_set - {"type", "name"}):
            raise ValueError(f"{code(self.type)} has no settings. Remove {names(sorted(unused))}.")
        unused = self.model_fields_set - {"predictions", "name", "threshold"}
        if self.predictions and unused:
            raise ValueError(f"`predictions` are not fitted here. Remove {names(sorted(unused))}.")
        return self
