"""CSV and its relatives. pandas parses the plain numbers; all else is kept as text."""

import io
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from cvreport.arrays import Ints
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.cells import BLANKS, Grid, RawColumn, cells_of
from cvreport.table.reading.header import Layout, column_names, find_layout
from cvreport.table.reading.numbers import proven_decimal
from cvreport.table.reading.records import Body, Tally, checked_rows, tally_of
from cvreport.table.reading.source import as_utf8, check_size

_GAPS = BLANKS | {"NA", "N/A", "n/a", "None", "?"}
_PLAIN_NUMBERS = re.compile(r"(?:[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)? *\n)++", re.A)
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d+")


def read_delimited(path: Path, options: DatasetOptions, as_text: Callable[[str], bool]) -> Grid:
    opener, on_disk = as_utf8(path, options.encoding)
    with io.TextIOWrapper(opener(), encoding="utf-8") as file:
        layout = find_layout(file, options)
    names = layout.header.names
    samples = _numeric_samples(layout, as_text)
    whole = {place for place, sample in samples.items() if "." not in "".join(sample)}
    body = Body(opener, layout.header_end, layout, on_disk)
    tally = tally_of(body, seek_zeros=bool(whole))
    check_size(cells=tally.rows * len(names))
    numeric = set(samples) - whole if tally.has_leading_zeros else set(samples)

    frame = _parse_if_regular(body, numeric, tally)
    lines: Ints = np.arange(tally.rows) + layout.header_end + 1
    notes: tuple[str, ...] = ()
    if frame is None:
        body, lines, notes = checked_rows(body, options.ragged == "skip")
        frame = _parse(body, numeric, list(range(len(names))))

    proven = {place for place in numeric - whole if "." in map(proven_decimal, samples[place])}
    usual = "." if _points_are_usual(layout, options) else None
    trusted = numeric if usual else set() if options.decimal == "," else proven
    columns = _columns(body, frame, numeric, trusted)
    decimals = frozenset("." if proven else "")
    return Grid(names, columns, lines, layout.line, "line", decimals, usual, notes)


def _numeric_samples(layout: Layout, as_text: Callable[[str], bool]) -> dict[int, list[str]]:
    """The first cells of each column that starts with plain numbers."""
    names = column_names(layout.header.names)
    rows = [row for row in layout.sample if len(row) >= len(names)]
    samples = {}
    for place, (name, cells) in enumerate(zip(names, zip(*rows, strict=False), strict=False)):
        sample = [cell for cell in cells if cell not in _GAPS]
        if not as_text(name) and _PLAIN_NUMBERS.fullmatch("\n".join(sample) + "\n"):
            samples[place] = sample
    return samples


def _points_are_usual(layout: Layout, options: DatasetOptions) -> bool:
    if options.decimal or layout.delimiter != ",":
        return options.decimal == "."
    cells = (cell for row in layout.sample for cell in row if "," in cell)
    return not any(_DECIMAL_COMMA.fullmatch(cell) and proven_decimal(cell) == "," for cell in cells)


def _columns(
    body: Body, frame: pd.DataFrame, numeric: set[int], trusted: set[int]
) -> list[RawColumn]:
    """Read again, as text, what held a word after all or a point that may mark thousands."""
    parsed = dict(frame.items())
    kinds = {place: "iuf" if place in trusted else "iu" for place in numeric}
    if again := [place for place in numeric if parsed[place].dtype.kind not in kinds[place]]:
        parsed.update(_parse(body, set(), again).items())
    return [
        cells_of(values) if values.dtype == object else np.asarray(values.array, dtype=float)
        for values in parsed.values()
    ]


def _parse_if_regular(body: Body, numeric: set[int], tally: Tally) -> pd.DataFrame | None:
    """The rows, if counting shows that each is one line as wide as the header."""
    sample, width = body.layout.sample, len(body.layout.header.names)
    if not sample or len(sample[0]) != width or tally.delimiters != tally.rows * (width - 1):
        return None
    with suppress(pd.errors.ParserError):  # a long row; pandas pads short ones without a word
        frame = _parse(body, numeric, None)
        last = frame[width - 1]
        may_be_short = tally.has_quotes and (last.isna() | (last == "")).any()
        if len(frame) == tally.rows and not may_be_short:
            return frame
    return None


def _parse(body: Body, numeric: set[int], wanted: list[int] | None) -> pd.DataFrame:
    places = range(len(body.layout.header.names))
    path = body.path if body.skip == 1 else None  # given a path, pandas parses in parallel
    with body.open() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again
        return pd.read_csv(
            path or file,
            skiprows=1 if path else 0,
            compression=None,
            sep=body.layout.delimiter,
            header=None,
            names=places,
            usecols=wanted,
            index_col=False,
            dtype={place: object for place in places if place not in numeric} or None,
            na_values=_GAPS if len(numeric) == len(places) else dict.fromkeys(numeric, _GAPS),
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
