"""The whole spec."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, Union

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    WrapValidator,
    create_model,
    model_validator,
)

from cvreport import limits
from cvreport.analyses.catalog import ANALYSES
from cvreport.data.forecast import ForecastOptions
from cvreport.data.options import DatasetOptions
from cvreport.metrics.catalog import known_metric
from cvreport.options import Many, Options, Text, keyword, one_or_many, problems_at
from cvreport.spec.forecasting import misfits
from cvreport.spec.models import ModelOptions, short_form
from cvreport.splits.catalog import STRATEGIES
from cvreport.splits.given import OwnSplitter, Predefined
from cvreport.splits.strategy import Strategy, unused_name
from cvreport.splits.suited import Suited
from cvreport.verdict.gates import Gates
from cvreport.words import code, suggestion

_Named = TypeVar("_Named", ModelOptions, Strategy)


def _strategy(given: Any) -> Strategy:
    if isinstance(given, Strategy):
        return given
    given = {"type": given} if isinstance(given, str) else given
    kind = keyword(given.get("type")) if isinstance(given, dict) else None
    if not isinstance(kind, str) or not kind:
        raise ValueError("a strategy needs a `type`, as in `{type: kfold, folds: 5}`.")
    if kind not in STRATEGIES and "." not in kind:
        raise problems_at(
            {("type",): f"unknown strategy {code(kind)}. {suggestion(kind, STRATEGIES)}"}
        )
    return STRATEGIES.get(kind, OwnSplitter).model_validate({**given, "type": str(kind)})


def _with_names(entries: list[_Named]) -> list[_Named]:
    taken = [entry.name for entry in entries]
    repeated = [at for at, name in enumerate(taken) if name and name in taken[:at]]
    if repeated:
        message = "the name {} is used twice. Give each its own."
        raise problems_at({(at, "name"): message.format(code(taken[at])) for at in repeated})
    for at, entry in enumerate(entries):
        taken[at] = entry.name or unused_name(entry.default_name, taken)
    return [
        entry.model_copy(update={"name": name}) for entry, name in zip(entries, taken, strict=True)
    ]


def _metric(given: Any, as_text: Callable[[Any], str], info: ValidationInfo) -> str:
    name = as_text(given)
    return name if name in (info.context or ()) else known_metric(keyword(name))


def _acceptance(given: Any) -> Any:
    if isinstance(given, dict) and len(given) == 1:  # `hidden-group: state`, unquoted
        given = ":".join(map(str, *given.items()))
    finding, colon, column = str(given).partition(":")
    finding = re.sub(r"[\s_]", "-", finding.strip().lower())
    return f"{finding}{colon}{column.strip()}"


Model = Annotated[
    ModelOptions, BeforeValidator(short_form, json_schema_input_type=str | ModelOptions)
]
AnyStrategy = Annotated[
    Strategy,
    PlainValidator(
        _strategy, json_schema_input_type=Union[(str, *STRATEGIES.values(), OwnSplitter)]
    ),
]
MetricName = Annotated[str, WrapValidator(_metric)]


class _CoreSpec(Options):
    title: Text = ""
    """The report's heading. By default it names the target."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Handed unchanged to the splitters, and to models that set none."""
    dataset: DatasetOptions
    """The table, and the roles of its columns."""
    forecast: ForecastOptions | None = None
    """Forecast the target some steps ahead, from its own past."""
    models: Annotated[Many[Model], Field(min_length=1, max_length=200), AfterValidator(_with_names)]
    """The models to compare. The baseline is always added."""
    strategies: Annotated[
        Many[AnyStrategy], Field(min_length=1, max_length=50), AfterValidator(_with_names)
    ]
    """The ways of splitting the rows. Not needed for a `forecast`, or where every model is given as
    `predictions`."""
    metrics: Many[MetricName] = []
    """The first is the headline. scikit-learn's scorer names work too, and a scorer of your own
    by import path."""
    new_rows: int | None = Field(default=None, ge=1, le=limits.NEW_ROWS)
    """The size of the client's test, for the range that they will see."""
    gates: Gates = Field(default_factory=Gates.model_construct)
    """What the quoted model must reach, judged on the cautious end of its interval."""
    accept: Many[Annotated[str, BeforeValidator(_acceptance)]] = []
    """Findings that no longer block the verdict, as `code:column` or a bare code."""

    @model_validator(mode="before")
    @classmethod
    def _with_a_suited_strategy(cls, given: Any) -> Any:
        models = one_or_many(given.get("models")) if isinstance(given, dict) else None
        if not isinstance(models, list):
            return given
        is_outside = all(isinstance(m, dict) and "predictions" in m for m in models)
        return {"strategies": [Suited()]} | given if is_outside or given.get("forecast") else given

    @property
    def reserved_columns(self) -> dict[str, str]:
        folds = {each.column: "folds" for each in self.strategies if isinstance(each, Predefined)}
        return folds | {name: "predictions" for m in self.models for name in m.prediction_columns}

    @property
    def analysis_options(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _AnalysisOptions.model_fields}


_OPTIONS = dict.fromkeys(each.options for each in reversed(ANALYSES) if each.options)
if TYPE_CHECKING:

    class _AnalysisOptions(Options): ...

else:
    _AnalysisOptions = create_model("_AnalysisOptions", __base__=tuple(_OPTIONS))


class Spec(_AnalysisOptions, _CoreSpec):
    """The keys above, and those of each analysis."""

    @model_validator(mode="after")
    def _gates_have_their_segments(self) -> "Spec":
        if self.gates.every_segment and not self.analysis_options["segments"]:
            message = "this needs segments. List their columns under `segments`."
            raise problems_at({("gates", "every_segment"): message})
        return self

    @model_validator(mode="after")
    def _suits_its_forecast(self) -> "Spec":
        if problems := misfits(self):
            raise problems_at(problems)
        return self
