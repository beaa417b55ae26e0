"""Matching the column names in a spec to those in a file."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

EAST = re.compile(r"(^|[\W_])(lon|lng|long|longitude|easting)($|[\W_])|^x[\W_]?coord", re.I)
NORTH = re.compile(r"(^|[\W_])(lat|latitude|northing)($|[\W_])|^y[\W_]?coord", re.I)


def folded(name: str) -> str:
    """A name without the differences that people do not see or mean."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def column_finder(columns: Iterable[str]) -> Callable[[str], str | None]:
    """Finds the column spelled exactly so, else the only one that differs in case or spacing."""
    by_folded = defaultdict(list)
    for column in dict.fromkeys(columns):
        by_folded[folded(column)].append(column)

    def find(name: str) -> str | None:
        alike = by_folded.get(folded(name), [])
        return name if name in alike else alike[0] if len(alike) == 1 else None

    return find


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """For one name. For many, keep a `column_finder`."""
    known = list(columns)
    return name if name in known else column_finder(known)(name)
