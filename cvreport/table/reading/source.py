"""A table's file: where it is, what format it has, how large it may be, and its text."""

import codecs
import gzip
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Literal, TypeAlias, cast

from cvreport.errors import Refused, refusal
from cvreport.table.options import DatasetOptions
from cvreport.words import code

MAX_BYTES = 2 * 10**9
MAX_CELLS = 200 * 10**6

Opener: TypeAlias = Callable[[], IO[bytes]]


def bad_file(message: str) -> Refused:
    return refusal(message, "dataset", "path")


def locate(options: DatasetOptions, folder: Path) -> Path:
    if not options.path:
        raise bad_file("no table is named. Set `path` to a CSV, xlsx or Parquet file.")
    path = folder / Path(options.path).expanduser()
    if not path.is_file():
        raise bad_file(f"no file {code(options.path)}. The path is relative to the spec's folder.")
    check_size(path.stat().st_size)
    return path


def check_size(size: int = 0, cells: int = 0) -> None:
    if size > MAX_BYTES or cells > MAX_CELLS:
        raise bad_file(
            f"the table is over the limit of {MAX_BYTES / 1e9:g} GB unpacked or "
            f"{MAX_CELLS:,} cells. Save a sample of its rows, or fewer columns."
        )


def file_format(path: Path) -> Literal["workbook", "parquet", "gzip", "text"]:
    """Told from the first bytes, as extensions such as .data and .xls say little."""
    with path.open("rb") as file:
        start = file.read(5)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if start.startswith(b"PAR1") and start[4:] < b" ":
        return "parquet"
    return "gzip" if start.startswith(b"\x1f\x8b") else "text"


def blocks(opener: Opener) -> Iterator[bytes]:
    size = 0
    with opener() as file:
        while block := file.read(1 << 18):
            check_size(size := size + len(block))
            yield block


def as_utf8(path: Path, encoding: str | None) -> tuple[Opener, Path | None]:
    """The text in UTF-8, and its path if it lies so on disk. ASCII is never held in memory."""
    is_packed = file_format(path) == "gzip"
    opener = cast(Opener, partial(gzip.open if is_packed else open, path, "rb"))
    if all([_is_plain(block, encoding) for block in blocks(opener)]):  # noqa: C419 - sizes it too
        return opener, None if is_packed else path
    text = decode(b"".join(blocks(opener)), encoding)
    return partial(io.BytesIO, text.encode(errors="replace")), None


def decode(data: bytes, encoding: str | None) -> str:
    return text_of(data, encoding).replace("\0", "")  # pandas would cut a cell at a NUL


def text_of(data: bytes, encoding: str | None = None) -> str:
    if _is_plain(data, encoding):
        return data.decode()
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(
        data,
        known_definite_encodings=[_codec(encoding)] if encoding else [],
        user_encodings=["utf-8", "windows-1252"],
    ).unicode_markup
    return text or ""


def _is_plain(data: bytes, encoding: str | None) -> bool:
    return not encoding and data.isascii() and b"\0" not in data


def _codec(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        message = f"no encoding {code(name)}. Use a name such as `cp1251` or `shift_jis`."
        raise refusal(message, "dataset", "encoding") from None
