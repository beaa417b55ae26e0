"""A table's file, its text, and where its header stands. Imports nothing heavy."""

import csv
import gzip
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from cvreport import limits
from cvreport.data.names import folded
from cvreport.data.options import DatasetOptions
from cvreport.errors import Refused, refusal
from cvreport.words import closest, code, count

HEAD_ROWS = 100
ARFF = re.compile(rb"(\s*+%.*+)*+\s*@relation\s", re.I)
_MOST_TITLES = 30
_PEEK_BYTES = 1 << 15
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_INVISIBLE = str.maketrans("\xa0\u202f\u2009", "   ", "\0\x1a\ufeff\u200b")
_INVISIBLE |= dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)  # half characters cannot be stored
_BARE_CR = re.compile(rb"\r(?!\n)")
# UTF-8 that Windows-1252 would show as `Ã©`, `Å¡`, `â€™` or `Ð–Ñƒ`. Real text has `ß“` and `YÄ”`.
_GARBLED = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf](?<![A-Z][\xc4\xc5].)|\xe2[\x80-\x82]|([\xc6-\xf4][\x80-\xbf]+){2}"
)
_SPLIT_NUMBER = re.compile(r"(?<![.\d])\d+(\.\d{3})*,(\d+(?![.\d])|\d{3}\.)")
_FIGURE = re.compile(r"\s*[-+]?[\d.,]+\s*")


@dataclass(frozen=True)
class Header:
    names: list[str]  # blank where the file gives none
    has_target: bool
    line: int  # from 1
    body_line: int  # where the rows begin: the same line, if the spec gives the names
    sample: Sequence[Sequence[str]]  # the first rows
    delimiter: str = ""
    has_row_names: bool = False

    @property
    def is_even(self) -> bool:
        """Whether most rows are as wide as the header."""
        width = len(self.names)
        even = sum(len(row) >= width and not "".join(row[width:]).strip() for row in self.sample)
        return 2 * even >= sum(map(any, self.sample))


def bad_file(message: str) -> Refused:
    return refusal(message, "dataset", "path")


def check_size(size: int = 0, cells: int = 0) -> None:
    if size > limits.TABLE_BYTES or cells > limits.TABLE_CELLS:
        raise bad_file(
            f"the table is over the limit of {limits.TABLE_BYTES / 1e9:g} GB unpacked or "
            f"{limits.TABLE_CELLS:,} cells. Save a sample of its rows, or fewer columns."
        )


def locate(options: DatasetOptions, folder: Path) -> Path:
    if not options.path:
        raise bad_file("no table is named. Set `path` to a CSV, xlsx or Parquet file.")
    path = folder / Path(options.path).expanduser()
    if not (path.is_file() or path.is_dir()):
        raise bad_file(f"no file {code(options.path)}. The path is relative to the spec's folder.")
    return path


def file_format(path: Path) -> Literal["workbook", "parquet", "gzip", "text"]:
    """Told from the first bytes, as extensions such as .data and .xls say little."""
    if path.is_dir():
        return "parquet"
    with path.open("rb") as file:
        start = file.read(5)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if start.startswith(b"PAR1") and start[4:] < b" ":
        return "parquet"
    return "gzip" if start.startswith(b"\x1f\x8b") else "text"


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding. A stated encoding must fit, or UnicodeError is raised."""
    if encoding or data.isascii():
        return data.decode(encoding or "utf-8"), encoding or "utf-8"
    from bs4.dammit import UnicodeDammit

    # Latin-1 fits any bytes, so the library never asks whichever detector is installed.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def unpacked(path: Path) -> bytes:
    if file_format(path) != "gzip":
        return path.read_bytes()
    with gzip.open(path) as file, io.BytesIO() as data:
        while data.write(file.read(1 << 20)):
            check_size(data.tell())
        return data.getvalue()


def as_utf8(data: bytes, stated: str | None) -> tuple[bytes, str, bool]:
    """The text as pandas can parse it, the encoding that it had, and whether it was rewritten."""
    try:
        text, encoding = decode(data, stated)
        if not stated and not encoding.startswith("utf") and _GARBLED.search(data):
            data.decode()  # raises, with the place of the bad byte
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = (
            f"line {line:,} is not {code(stated or 'utf-8')} text. Correct it, or set `encoding` "
            "to that of the whole file."
        )
        raise refusal(message, "dataset", "encoding") from None
    # pandas would cut a cell at a NUL, and lines are counted by their line feeds.
    is_odd = "\0" in text or text.startswith("\ufeff") or ("\r" in text and _BARE_CR.search(data))
    if encoding == "utf-8" and not is_odd:
        return data.removeprefix("\ufeff".encode()), encoding, False
    del data  # it may be large
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").removeprefix("\ufeff")
    return text.encode(errors="replace"), encoding, True


def split_rows(lines: Iterable[bytes], delimiter: str, strict: bool = False) -> Any:
    texts = map(bytes.decode, lines)
    return csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=strict)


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
        if file_format(path := locate(options, folder)) == "text":
            with path.open("rb") as file:
                start = file.read(_PEEK_BYTES)
            whole_lines = start.rpartition(b"\n")[0] if len(start) == _PEEK_BYTES else start
            text = as_utf8(whole_lines, options.encoding)[0]
            header = text_header(text, options)
            is_sure = header.sample and len(header.names) > 1 and not ARFF.match(text)
            if is_sure and (header.has_target or header.line == 1):
                return column_names(header.names)
    return None


def text_header(text: bytes, options: DatasetOptions) -> Header:
    """Under the delimiter with which a row names the target and most rows are as wide as it."""
    head = [line.replace(b"\r", b"") for line in islice(io.BytesIO(text), HEAD_ROWS)]
    if len(re.findall(rb"[\x02-\x08\x0e-\x19]", text[:2000])) > 20:
        raise bad_file("the file is not a table in text. Save it as CSV, xlsx or Parquet.")
    if declared := re.match(rb'"?sep=([\t -~])', text, re.I):
        head[0] = b"\n"
    given = options.delimiter or (declared and declared[1].decode())
    headers = []
    for delimiter in [_checked(given)] if given else ",;\t| ":
        reader, rows, lines = split_rows(head, delimiter), [], [1]
        with suppress(csv.Error):  # reported, with its line, when the whole file is read
            for row in reader:
                rows.append(row)
                lines.append(reader.line_num + 1)
        if header := find_header(rows, lines, options):
            headers.append(replace(header, delimiter=delimiter))
    if not headers:
        raise bad_file("the file holds no table. Check that it was saved in full.")
    header = confirmed(max(headers, key=_fit), options)
    if header.has_row_names:
        _check_row_names(header, head)
    return header


def _check_row_names(header: Header, head: list[bytes]) -> None:
    """A separator inside a cell also adds a field, and would shift every column."""
    rows, mark = [row for row in header.sample if any(row)], header.delimiter
    is_quoted = all(head[line - 1].startswith(b'"') for line in (header.line, header.body_line))
    if mark == "," and all(_SPLIT_NUMBER.search(",".join(row[1:])) for row in rows):
        cause = "A comma may stand inside a number"
    elif not is_quoted and (mark in ", " or any(re.match(r"-?\d+[.,]\d", row[0]) for row in rows)):
        cause = "A cell may hold the separator, or a column may lack its name"
    else:
        return
    raise bad_file(
        f"line {header.body_line} has {len(rows[0]):,} fields, but the header has "
        f"{len(rows[0]) - 1:,}: {code(mark.join(rows[0])[:60])}. {cause}. Put quotes around such "
        "cells, or add the missing name to the header (first, if rows start with their names)."
    )


def _fit(header: Header) -> tuple[int, ...]:
    """How well a delimiter explains the file, as a sort key."""
    width, is_space = len(header.names), header.delimiter == " "
    # Spaces also stand between words, so they must explain more.
    splits = width > 1 and (not is_space or header.is_even)
    is_named = header.has_target and (splits or not is_space)
    return (
        splits and is_named,
        splits and not is_space,
        is_named,
        header.is_even,
        -header.line,
        width,
    )


def _checked(delimiter: str) -> str:
    mark = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        message = f"{code(delimiter)} cannot separate fields. Give one ASCII character, or `tab`."
        raise refusal(message, "dataset", "delimiter")
    return mark


def find_header(
    rows: Sequence[Sequence[str]], lines: Sequence[int], options: DatasetOptions
) -> Header | None:
    """The first full row that names the target, else the first full row."""
    filled = [len(list(filter(str.strip, row))) for row in rows]
    widths = Counter(width for width in filled if width)
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width] * width, width))
    full = [index for index, width in enumerate(filled) if 2 * width > usual]
    if options.columns:
        top = next(i for i, n in enumerate(filled) if n > 1 or i == full[0])
        given = Header(list(map(tidy, options.columns)), False, lines[top], lines[top], rows[top:])
        return replace(given, has_target=given.is_even)
    # The fullest goes first, as a title such as `Target, churn` names the target too.
    fullest = sorted(full[:_MOST_TITLES], key=lambda index: -min(usual, filled[index]))
    named = (i for i in fullest if _heads_target(rows[i:], folded(options.target), i == full[0]))
    has_target = (top := next(named, -1)) >= 0
    if not has_target:
        top = next(index for index in full if filled[index] >= usual - 1)
    names, sample = [tidy(cell) for cell in rows[top]], rows[top + 1 :]
    while names and not names[-1] and not _is_filled(sample, len(names) - 1):
        names.pop()
    # R's write.table starts each row with its name, and gives that column no heading.
    labels = {row[0] for row in sample if len(row) == len(rows[top]) + 1}
    has_row_names = len(labels) == sum(map(any, sample)) > 1 and _is_filled(sample, len(rows[top]))
    if has_row_names:
        names.insert(0, "")
    header = Header(names, has_target, lines[top], lines[top + 1], sample, "", has_row_names)
    return header if names else None


def _is_filled(rows: Sequence[Sequence[str]], place: int) -> bool:
    return 2 * sum(1 for row in rows if row[place:] and row[place].strip()) > len(rows)


def _heads_target(rows: Sequence[Sequence[str]], target: str, is_first: bool) -> bool:
    """Whether the top row holds the target as a name, and not as a value."""
    top = rows[0]
    if not is_first and 2 * sum(1 for cell in top if _FIGURE.fullmatch(cell)) >= len(top):
        return False
    for place, cell in enumerate(top):
        if folded(tidy(cell)) == target:
            return is_first or all(row == top or cell not in row[place : place + 1] for row in rows)
    return False


def confirmed(header: Header, options: DatasetOptions) -> Header:
    """The header, unless it is a row of data, or `columns` does not fit the rows."""
    names, target = header.names, options.target
    if options.columns:
        if header.is_even:
            return header
        raise refusal(
            f"`columns` has {count(len(names), 'name')}, but line {header.line} has "
            f"{count(len(header.sample[0]), 'field')}. Name every column, or set `delimiter`.",
            "dataset",
            "columns",
        )
    rows = [cells for row in header.sample if (cells := [*map(tidy, row[: len(names)])]) != names]
    figures = [name for name in names if _FIGURE.fullmatch(name)]
    recurring = [
        name
        for place, name in enumerate(names)
        if name
        and not _FIGURE.fullmatch(name)
        and [name] in (row[place : place + 1] for row in rows)
    ]
    if header.has_target:  # `2019,2020,y` above cells of `y` and `n` is a header
        is_data = len(figures + recurring) == len(names) and any(
            folded(name) != folded(target) for name in recurring
        )
    else:
        is_data = 2 * len(figures + recurring) >= len(names) and not closest(target, names, 0.8)
    if is_data:
        raise refusal(
            f"no header row names the target {code(target)}: line {header.line} looks like data. "
            f"Name the {count(len(names), 'column')} in order under `columns`, or add a header.",
            "dataset",
            "columns",
        )
    return header
