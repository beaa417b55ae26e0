"""The `dataset` section of a spec."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ValidationError,
    WrapValidator,
    model_validator,
)

from cvreport.options import Many, Options, Text, keyword, problems_at
from cvreport.words import code

Task = Literal["classification", "regression"]
LAYOUT_KEYS = ("columns", "encoding", "delimiter", "ragged", "sheet")


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"this is no regular expression: {error}.") from None
    return text


def _unit(text: str) -> str:
    if len(text) > 16 or not text.isprintable() or re.search(r"[`<>{}\\]", text):
        raise ValueError("a unit is a sign or a short word, such as `$` or `minutes`.")
    return text.strip()


def _two(names: list[str]) -> list[str]:
    if len(set(names)) != 2 or len(names) != 2:
        raise ValueError("`coordinates` takes two columns, as in `[lon, lat]`.")
    return names


def _distinct(names: list[str]) -> list[str]:
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise ValueError(f"`columns` names {code(twice[0])} twice. Rename one of the two.")
    return names


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"no encoding {code(name)}. Use a name such as `cp1251`.") from None
    return name


def _one_message(given: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(given)
    except ValidationError:  # which would report each side of the union
        raise ValueError("write `missing` like `[-200, unknown]` or `{year: [PG]}`.") from None


class DatasetOptions(Options):
    path: Text | None = None
    """The table, relative to the spec: CSV, TSV, either gzipped, xlsx, ARFF, or a Parquet file
    or folder."""
    target: Text
    """The column to predict."""
    task: Annotated[Task, BeforeValidator(keyword)] | None = None
    """By default it follows the models, then the first metric, then the target: numbers with over
    10 values mean regression."""
    positive: Text | None = None
    """The class of interest in a binary task. By default 1, true or yes, else the rarer class."""
    features: Many[Text] | None = None
    """The columns to learn from. By default all that have no other role and are not IDs."""
    exclude: Many[Text] = []
    """Columns to leave out of the features."""
    categorical: Many[Text] = []
    """Columns to read as categories, such as numbers that are codes."""
    text: Many[Text] = []
    """Columns of free text, which become word features. They are features in any case."""
    encode: dict[Text, Annotated[Literal["target"], BeforeValidator(keyword)]] = {}
    """`{brand: target}` gives a category with many levels the target's mean for each, from other
    rows of the training fold. It is a feature in any case."""
    group: Many[Text] = []
    """The column naming the customer, patient or site that rows share, or several columns that
    name it together. Never a feature."""
    group_pattern: Annotated[Text, AfterValidator(_pattern)] | None = None
    """A regular expression for the part of `group` that names it: `(.+)_` takes 309 from 309_2."""
    group_alike: bool = False
    """Where no column names the groups, take rows that are nearly the same as one."""
    coordinates: Annotated[Many[Text], AfterValidator(_two)] | None = None
    """Longitude and latitude in degrees, or two axes of a flat map. They stay features, and the
    quoted score is for a new area, unless `accept` lists `hidden-place`."""
    map_unit: Annotated[Literal["m", "km", "ft", "mi"], BeforeValidator(keyword)] | None = None
    """Says that `coordinates` are a flat map in this unit. By default they are degrees if they
    can be, and else metres."""
    time: Text | None = None
    """The date or number that orders the rows. A feature only where no other column is."""
    weight: Text | None = None
    """Each row's weight in fitting and scoring. Never a feature."""
    id: Text | None = None
    """The column that names each row in `predictions.csv`. Never a feature, and never shown."""
    unit: Annotated[Text, AfterValidator(_unit)] = ""
    """Of a numeric target, or of a decision's cost and benefit: `$`, `kg`, `minutes`."""
    sheet: Text | None = None
    """The workbook sheet. By default the one that holds the target."""
    columns: Annotated[Many[Text], AfterValidator(_distinct)] | None = None
    """The names of all columns in order, for a file with no header row."""
    encoding: Annotated[Text, AfterValidator(_text_encoding)] | None = None
    """The text encoding, when it is not UTF-8, UTF-16 or Windows-1252."""
    delimiter: Text | None = None
    """The field separator, when it cannot be told from the file."""
    ragged: Literal["refuse", "skip"] = "refuse"
    """With `skip`, a few lines with the wrong number of fields are left out and counted."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, when the numbers fit both readings."""
    date_format: Text | None = None
    """A strptime format such as `%d/%m/%Y`, when the dates fit two readings."""
    missing: Annotated[Many[Text | dict[Text, Many[Text]]], WrapValidator(_one_message)] = []
    """Further cell values that mean missing: `[-200]` in every column, `{year: [PG]}` in one."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.group_pattern is not None and len(self.group) != 1:
            raise problems_at({("group_pattern",): "this needs one column under `group`."})
        if self.map_unit and not self.coordinates:
            raise problems_at({("map_unit",): "this needs `coordinates`."})
        if self.group_alike and self.group:
            raise problems_at({("group_alike",): "give either this or `group`."})
        return self

    @property
    def roles(self) -> list[tuple[str, str]]:
        """Each column that has a role, and that role."""
        pairs = [(self.target, "target"), *((name, "group") for name in self.group)]
        others = [(self.time, "time"), (self.weight, "weight")]
        return pairs + [(name, role) for name, role in others if name is not None]

    @property
    def kinds(self) -> dict[str, str]:
        """The columns that are encoded in a way of their own."""
        return dict.fromkeys(self.text, "text") | self.encode

    @property
    def markers(self) -> list[tuple[str | None, list[str]]]:
        """The entries of `missing`, each with its column, or with None for every column."""
        pairs: list[tuple[str | None, list[str]]] = []
        for entry in self.missing:
            pairs += entry.items() if isinstance(entry, dict) else [(None, [entry])]
        return pairs
