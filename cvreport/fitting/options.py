"""An entry of a spec's `models`."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cvreport import limits
from cvreport.fitting.models import BASELINE, MODEL_TYPES
from cvreport.options import Many, Options, Params, Text, keyword, typed
from cvreport.words import code, suggestion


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
    """`logistic` is short for `{type: logistic}`."""
    return {"type": given} if isinstance(given, str) else given


class StepOptions(Options):
    type: str
    """A transformer or an imbalanced-learn sampler, by import path."""
    params: Params = {}
    """Passed to the class."""


Step = Annotated[StepOptions, BeforeValidator(short_form, json_schema_input_type=str | StepOptions)]


class ModelOptions(Options):
    type: Annotated[str, BeforeValidator(keyword), AfterValidator(_known_type)]
    """A model type, or any estimator class by import path."""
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
    """With `false`, the model gets the DataFrame with no imputing, scaling or encoding."""
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """Predict the positive class from this probability up."""
    tune: Annotated[
        dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_grid)
    ] = {}
    """Values to search inside each training fold. For a step, write `pca__n_components`."""
    tune_folds: int = Field(default=3, ge=2)
    """Inner folds of the search."""
    tune_samples: int | None = Field(default=None, ge=1)
    """Try only this many combinations, drawn with the seed."""
    cache_tag: Text | None = None
    """Lets fits of your own code be cached. Change it when anything that the code reads does."""

    @property
    def is_baseline(self) -> bool:
        """With any setting, the type `baseline` is a model like the others."""
        return self.type == BASELINE and not (
            self.params or self.tune or self.steps or self.threshold
        )

    @model_validator(mode="after")
    def _baseline_is_reserved(self) -> Self:
        if self.name == BASELINE and self.type != BASELINE:
            raise ValueError("the name `baseline` is kept for the baseline. Choose another.")
        return self
