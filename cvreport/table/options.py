"""The `dataset` section of a spec."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from cvreport.options import Many, Options, Text, keyword

Task = Literal["classification", "regression"]


class DatasetOptions(Options):
    path: Text | None = None
    """The table, relative to the spec: CSV, TSV, either gzipped, xlsx or Parquet."""
    target: Text
    """The column to predict."""
    task: Annotated[Task, BeforeValidator(keyword)] | None = None
    """By default it follows the models, then the target: numbers with over 10 values mean
    regression."""
    positive: Text | None = None
    """The class of interest in a binary task. By default 1, true or yes, else the rarer class."""
    features: Many[Text] | None = None
    """The columns to learn from. By default all that have no other role and are not IDs."""
    exclude: Many[Text] = []
    """Columns to leave out of the features."""
    categorical: Many[Text] = []
    """Columns to read as categories, such as numbers that are codes."""
    group: Text | None = None
    """The column naming the customer, patient or site that rows share. Never a feature."""
    time: Text | None = None
    """The date or number that orders the rows. Never a feature."""
    weight: Text | None = None
    """Each row's weight in fitting and scoring. Never a feature."""
    sheet: Text | None = None
    """The workbook sheet. By default the one that holds the target."""
    encoding: Text | None = None
    """The text encoding, when it is not UTF-8, UTF-16 or Windows-1252."""
    delimiter: Text | None = None
    """The field separator, when it cannot be told from the file."""
    ragged: Literal["refuse", "skip"] = "refuse"
    """With `skip`, a few lines with the wrong number of fields are left out and counted."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, when the numbers fit both readings."""
    date_format: Text | None = None
    """A strptime format such as `%d/%m/%Y`, when the dates fit two readings."""
    missing: Many[Text] = []
    """Further cell values that mean missing, such as `-200`."""
