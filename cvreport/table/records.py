"""Making sure that every row of a text file is as wide as its header, and finding its line."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from cvreport.arrays import Ints
from cvreport.errors import Refused
from cvreport.table.header import Layout
from cvreport.table.rows import left_out
from cvreport.table.source import Opener, bad_file
from cvreport.words import code, count


@dataclass(frozen=True)
class Body:
    """The rows below the header."""

    opener: Opener
    skip: int  # lines
    layout: Layout
    path: Path | None = None  # where the same bytes lie on disk

    def open(self) -> IO[str]:
        file = io.TextIOWrapper(self.opener(), encoding="utf-8")
        for _ in range(self.skip):
            file.readline()
        return file


@dataclass
class Tally:
    rows: int = 0
    delimiters: int = 0
    has_quotes: bool = False
    has_leading_zeros: bool = False


def tally_of(body: Body, seek_zeros: bool) -> Tally:
    """What counting bytes can tell, at a small share of the cost of parsing."""
    tally, delimiter = Tally(), ord(body.layout.delimiter)
    with body.opener() as file:
        for _ in range(body.skip):
            file.readline()
        last = b"\n\n"
        while block := file.read(1 << 18):
            data = np.frombuffer(block, np.uint8)
            tally.rows += int(np.count_nonzero(data == ord("\n")))
            tally.delimiters += int(np.count_nonzero(data == delimiter))
            tally.has_quotes |= b'"' in block
            if seek_zeros and not tally.has_leading_zeros:
                tally.has_leading_zeros = _has_leading_zero(last + block, delimiter)
            last = block[-3:]
    tally.rows += not last.endswith(b"\n")
    # Old Mac line ends hide the rows from this count, and with them the zeros.
    tally.has_leading_zeros |= tally.rows < len(body.layout.sample)
    return tally


def _has_leading_zero(block: bytes, delimiter: int) -> bool:
    """Whether any cell starts like `007`. The hour in `2024-01-31 08:00` does not count."""
    data = np.frombuffer(block, np.uint8)
    is_digit = data - ord("0") < 10
    before = data[1:-2]
    is_padding = (before <= ord('"')) & ~((before == ord(" ")) & is_digit[:-3])
    starts = (before == delimiter) | is_padding
    return bool((starts & (data[2:-1] == ord("0")) & is_digit[3:]).any())


def checked_rows(body: Body) -> tuple[Body, Ints, tuple[str, ...]]:
    """The body without empty rows and closing remarks, each row's line, and the notes."""
    width, delimiter = len(body.layout.header.names), body.layout.delimiter
    kept, lines, empty = io.BytesIO(), [], 0
    remarks: list[tuple[int, list[str]]] = []
    for line, fields, text in _records(body):
        if not "".join(fields).strip():
            empty += 1
        elif len(fields) == 1 < width:
            remarks.append((line, fields))
        elif remarks:
            raise _ragged(*remarks[0], body.layout)
        elif len(fields) < width or "".join(fields[width:]).strip():
            raise _ragged(line, fields, body.layout)
        else:
            kept.write(text.encode())
            lines.append(line)
    if not lines:
        if remarks:
            raise _ragged(*remarks[0], body.layout)
        kept.write(f'""{delimiter}'.encode() * width)
        lines.append(body.skip + 1)
    notes = left_out(empty, "empty row") + left_out(len(remarks), "line", " below the table")
    return Body(partial(io.BytesIO, kept.getvalue()), 0, body.layout), np.array(lines), notes


def _records(body: Body) -> Iterator[tuple[int, list[str], str]]:
    taken: list[str] = []

    def taking(file: IO[str]) -> Iterator[str]:
        for text in file:
            taken.append(text)
            yield text

    split = partial(csv.reader, delimiter=body.layout.delimiter, skipinitialspace=True)
    line = body.skip + 1
    with body.open() as file:
        try:
            for fields in split(taking(file)):
                if len(taken) > 1 or taken[0].count('"') % 2:
                    list(split(taken, strict=True))  # two stray quotes swallow the rows between
                yield line, fields, "".join(taken)
                line += len(taken)
                taken.clear()
        except csv.Error:
            raise bad_file(
                f"line {line} opens a quote that is not closed where its cell ends, or has a cell "
                f"of over {csv.field_size_limit():,} characters. Correct it: {_start(taken[0])}"
            ) from None


def _ragged(line: int, fields: list[str], layout: Layout) -> Refused:
    return bad_file(
        f"line {line} has {count(len(fields), 'field')}, but the header on line {layout.line} has "
        f"{len(layout.header.names):,}: {_start(layout.delimiter.join(fields))}. Correct the line, "
        "put quotes around cells that hold the separator, or set `delimiter`."
    )


def _start(text: str) -> str:
    return code(text[:60].strip() + "…" * (len(text) > 60))
