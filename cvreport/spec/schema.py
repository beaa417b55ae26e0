"""The whole spec."""

import re
from typing import Annotated, Any, TypeVar, Union

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from cvreport import limits
from cvreport.fitting.options import ModelOptions, short_form
from cvreport.metrics.catalog import find_metric
from cvreport.options import Many, Options, Text, keyword, problems_at
from cvreport.splits.catalog import STRATEGIES
from cvreport.splits.given import OwnSplitter, Predefined
from cvreport.splits.strategy import Strategy
from cvreport.table.options import DatasetOptions
from cvreport.words import code, suggestion

_Named = TypeVar("_Named", ModelOptions, Strategy)


def _strategy(given: Any) -> Strategy:
    given = short_form(given)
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
        taken[at] = entry.name or unused_name(entry.type, taken)
    return [
        entry.model_copy(update={"name": name}) for entry, name in zip(entries, taken, strict=True)
    ]


def unused_name(wanted: str, taken: list[str]) -> str:
    numbered = (f"{wanted}_{number}" for number in range(2, len(taken) + 3))
    return wanted if wanted not in taken else next(name for name in numbered if name not in taken)


def _metric(name: str) -> str:
    return find_metric(name).name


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
MetricName = Annotated[str, BeforeValidator(keyword), AfterValidator(_metric)]


class Bound(Options):
    at_least: float | None = None
    """The lowest value that passes."""
    at_most: float | None = None
    """The highest value that passes."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> "Bound":
        if self.at_least is None and self.at_most is None:
            raise ValueError("a gate needs `at_least` or `at_most`.")
        return self


class Gates(Options, extra="allow"):
    """Any metric's name is a key too, as in `roc_auc: {at_least: 0.85}`."""

    __pydantic_extra__: dict[str, Bound]

    beats_baseline: bool = False
    """The quoted model must be clearly better than the baseline."""
    train_test_gap: Bound | None = None
    """Limits how much better the headline metric is on training rows."""

    @property
    def metrics(self) -> dict[str, Bound]:
        return self.__pydantic_extra__

    @model_validator(mode="before")
    @classmethod
    def _names_are_metrics(cls, given: Any) -> Any:
        for name in given.keys() - cls.model_fields.keys() if isinstance(given, dict) else ():
            try:
                find_metric(str(name), also=list(cls.model_fields))
            except ValueError as unknown:
                raise problems_at({(name,): str(unknown)}, "unknown_key") from None
        return given


class Spec(Options):
    title: Text = ""
    """The report's heading. By default it names the target."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Handed unchanged to the splitters, and to models that set none."""
    dataset: DatasetOptions
    """The table, and the roles of its columns."""
    models: Annotated[Many[Model], Field(min_length=1, max_length=200), AfterValidator(_with_names)]
    """The models to compare. The baseline is always added."""
    strategies: Annotated[
        Many[AnyStrategy], Field(min_length=1, max_length=50), AfterValidator(_with_names)
    ]
    """The ways of splitting the rows."""
    metrics: Many[MetricName] = []
    """The first is the headline. scikit-learn's scorer names work too."""
    new_rows: int | None = Field(default=None, ge=1, le=limits.NEW_ROWS)
    """The size of the client's test, for the range that they will see."""
    gates: Gates = Field(default_factory=Gates.model_construct)
    """What the quoted model must reach, judged on the cautious end of its interval."""
    accept: Many[Annotated[str, BeforeValidator(_acceptance)]] = []
    """Findings that no longer block the verdict, as `code:column` or a bare code."""
    diagnostics: bool = True
    """With `false`, skip the extra fits behind bias and variance. Leak checks always run."""

    @property
    def fold_columns(self) -> list[str]:
        return [each.column for each in self.strategies if isinstance(each, Predefined)]

    @property
    def model_columns(self) -> list[str]:
        return [name for model in self.models for name in model.features or ()]
