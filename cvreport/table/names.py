"""Matching the column names in a spec to those in a file."""

import re
import unicodedata
from collections.abc import Iterable


def folded(name: str) -> str:
    """A name without the differences that people do not see or mean."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column spelled exactly so, else the only one that differs in case or spacing."""
    alike = [column for column in columns if folded(column) == folded(name)]
    if name in alike:
        return name
    return alike[0] if len(alike) == 1 else None
