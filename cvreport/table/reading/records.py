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
from cvreport.errors import Refused, refusal
from cvreport.table.reading.header import Layout
from cvreport.table.reading.rows import left_out
from cvreport.table.reading.source import Opener, bad_file
from cvreport.words import code, count, listing

_MOST_RAGGED = 0.01  # of the rows; more means that the file is being misread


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


def checked_rows(body: Body, skip_ragged: bool) -> tuple[Body, Ints, tuple[str, ...]]:
    """The body without empty rows and closing remarks, each row's line, and the notes."""
    width, delimiter = len(body.layout.header.names), body.layout.delimiter
    kept, lines, empty = io.BytesIO(), [], 0
    remarks: list[tuple[int, list[str]]] = []
    ragged: list[tuple[int, list[str]]] = []
    for line, fields, text in _records(body):
        if not "".join(fields).strip():
            empty += 1
        elif len(fields) == 1 < width:
            remarks.append((line, fields))
        else:
            ragged += remarks  # with rows below them, they were no closing remarks
            remarks.clear()
            if len(fields) < width or "".join(fields[width:]).strip():
                ragged.append((line, fields))
            else:
                kept.write(text.encode())
                lines.append(line)
    are_few = len(ragged) <= _MOST_RAGGED * len(lines)
    if ragged and not (skip_ragged and are_few):
        raise _ragged(*ragged[0], body.layout, can_skip=are_few)
    if not lines:
        if remarks:
            raise _ragged(*remarks[0], body.layout, can_skip=False)
        kept.write(f'""{delimiter}'.encode() * width)
        lines.append(body.skip + 1)
    notes = left_out(empty, "empty row") + left_out(len(remarks), "line", " below the table")
    where = listing(f"line {line:,}" for line, _ in ragged)
    notes += left_out(len(ragged), "row", f" with the wrong number of fields ({where})")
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


def _ragged(line: int, fields: list[str], layout: Layout, can_skip: bool) -> Refused:
    other = "add `ragged: skip` to leave it out" if can_skip else "set `delimiter`"
    return refusal(
        f"line {line} has {count(len(fields), 'field')}, but the header on line {layout.line} has "
        f"{len(layout.header.names):,}: {_start(layout.delimiter.join(fields))}. Correct the line, "
        f"put quotes around cells that hold the separator, or {other}.",
        "dataset",
        "ragged" if can_skip else "path",
    )


def _start(text: str) -> str:
    return code(text[:60].strip() + "…" * (len(text) > 60))
