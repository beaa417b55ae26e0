"""Finding the delimiter and the row of column names. Imports nothing heavy."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cvreport.errors import Refused, refusal
from cvreport.table.names import folded
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.source import bad_file, decode, file_format, locate
from cvreport.words import code

HEAD_ROWS = 100
_MOST_TITLES = 30
_PEEK_BYTES = 1 << 15
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_INVISIBLE = str.maketrans("\xa0\u202f\u2009", "   ", "\0\x1a\ufeff\u200b")
_INVISIBLE |= dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)  # half characters cannot be stored
_FIGURE = re.compile(r"\s*[-+]?[\d.,]+\s*")


@dataclass(frozen=True)
class Header:
    row: int  # how many rows stand above it
    names: list[str]  # blank where the file gives none
    has_target: bool


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Header
    line: int  # the header's first line in the file, from 1
    header_end: int  # and its last
    sample: list[list[str]]  # the first rows below the header


def tidy(text: str) -> str:
    """Text without the padding and the differences that cannot be seen."""
    if text.isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def column_names(header: Sequence[str]) -> list[str]:
    return [name or f"column {number}" for number, name in enumerate(header, 1)]


def peek_columns(options: DatasetOptions, folder: Path) -> list[str] | None:
    """The column names of a text file from its first lines, or None in any doubt."""
    with suppress(Refused, OSError, ValueError, RuntimeError):
        path = locate(options, folder)
        if file_format(path) != "text":
            return None
        with path.open("rb") as file:
            start = file.read(_PEEK_BYTES)
        if len(start) == _PEEK_BYTES:
            start = start.rpartition(b"\n")[0]
        layout = find_layout(io.StringIO(decode(start, options.encoding), newline=None), options)
        header = layout.header
        if layout.sample and len(header.names) > 1 and (header.has_target or header.row == 0):
            return column_names(header.names)
    return None


def find_layout(lines: Iterable[str], options: DatasetOptions) -> Layout:
    """The delimiter under which a row names the target and most rows are as wide as it."""
    head = list(islice(lines, HEAD_ROWS))
    text = "".join(head)
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", text[:2000])) > 20:
        raise bad_file("the file is not a table in text. Save it as CSV, xlsx or Parquet.")
    if declared := re.match(r'"?sep=(.)', text, re.I):
        head[0] = "\n"
    if given := options.delimiter or (declared and declared[1]):
        delimiters = [_checked(given)]
    else:
        delimiters = [mark for mark in ",;\t|" if mark in text] or [","]
    layouts = [layout for mark in delimiters if (layout := _layout(head, mark, options.target))]
    if not layouts:
        raise bad_file("the file holds no table. Check that it was saved in full.")
    best = max(layouts, key=_fit)
    if not given and len(best.header.names) == 1 and not best.header.has_target:
        spaced = _layout(head, " ", options.target)
        return spaced if spaced and spaced.header.has_target else best
    return best


def find_header(rows: Sequence[Sequence[str]], target: str) -> Header | None:
    """The first full row that names the target, else the first full row."""
    filled = [len(list(filter(str.strip, row))) for row in rows]
    widths = Counter(width for width in filled if width)
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width] * width, width))
    full = [index for index, width in enumerate(filled) if 2 * width > usual]
    # The fullest goes first, as a title such as `Target, churn` names the target too.
    for index in sorted(full[:_MOST_TITLES], key=lambda index: -min(usual, filled[index])):
        if _heads_target(rows[index:], folded(target), is_first=index == full[0]):
            return Header(index, _names(rows[index:]), has_target=True)
    index = next(index for index in full if filled[index] >= usual - 1)
    return Header(index, _names(rows[index:]), has_target=False)


def _heads_target(rows: Sequence[Sequence[str]], target: str, is_first: bool) -> bool:
    """Whether the top row holds the target as a name, and not as a value."""
    top = rows[0]
    if not is_first and 2 * sum(1 for cell in top if _FIGURE.fullmatch(cell)) >= len(top):
        return False
    place = next((place for place, cell in enumerate(top) if folded(tidy(cell)) == target), None)
    if place is None:
        return False
    return is_first or not any(row != top and top[place] in row[place : place + 1] for row in rows)


def _names(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first row, less the unnamed columns at its end that most rows leave empty."""
    names = [tidy(cell) for cell in rows[0]]
    while names and not names[-1]:
        place = len(names) - 1
        if 2 * sum(1 for row in rows if row[place:] and row[place].strip()) >= len(rows):
            break
        names.pop()
    return names


def _layout(head: list[str], delimiter: str, target: str) -> Layout | None:
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
    rows, starts = [], [1]
    with suppress(csv.Error):  # reported, with its line, when the whole file is read
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num + 1)
    header = find_header(rows, target)
    if not header or not header.names:
        return None
    below = header.row + 1
    return Layout(delimiter, header, starts[header.row], starts[below] - 1, rows[below:])


def _fit(layout: Layout) -> tuple[bool, bool, bool, int, int]:
    """How well a delimiter explains the file, weightiest sign first."""
    width = len(layout.header.names)
    even = sum(len(row) == width or (len(row) > width and not row[width]) for row in layout.sample)
    mostly_even = 2 * even >= len(layout.sample)
    return width > 1, layout.header.has_target, mostly_even, -layout.header.row, width


def _checked(delimiter: str) -> str:
    mark = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        message = f"{code(delimiter)} cannot separate fields. Give one ASCII character, or `tab`."
        raise refusal(message, "dataset", "delimiter")
    return mark
