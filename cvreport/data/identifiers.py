"""Columns that name a row or describe it in prose, and so teach a model nothing general."""

import re

import numpy as np
import pandas as pd

from cvreport.data.table import is_text, is_whole
from cvreport.data.text import length_of

_FEWEST_ROWS = 10
_ID_NAME = re.compile(
    r"(^|[\W_])(id|[pu]id|(case|subj|subject|pat|patient|person|user|cust)id"
    r"|idno|idnum|idcode|serial|key|index|idx|uuid|rownames?|rownumber|unnamed)"
    r"(\W*\d*$|_)|^column \d+$|(?-i:[a-z]I[dD])$",
    re.I,
)


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def is_free_text(column: pd.Series, words: float = 4) -> bool:
    """Mostly different texts, of so many words on average."""
    if not is_text(column) or len(column.cat.categories) < max(_FEWEST_ROWS, column.count() / 2):
        return False
    return bool(np.mean([length_of(text) for text in column.cat.categories[:500]]) >= words)


def is_identifier(name: str, column: pd.Series) -> bool:
    """Text that is nearly unique, or a row counter."""
    filled = column.count()
    if filled < max(_FEWEST_ROWS, len(column) / 2):
        return False
    if is_text(column):
        return bool(len(column.cat.categories) >= 0.9 * filled)
    if not is_whole(column):
        return False
    if named_like_id(name):
        return bool(column.nunique() >= 0.9 * filled)
    # A counter may start anywhere, but a short run of years or ages is a measurement.
    first, last = column.min(), column.max()
    counts_up = (first in (0, 1) or filled >= 200) and last - first < 1.1 * filled
    return bool(counts_up and column.nunique() == filled)
