"""Free text as counts of its words, in any script, and those counts as TF-IDF."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cvreport.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_TEXTS, _MOST_WORDS = 2, 50_000
_KEPT = 8  # columns whose counts stay in memory
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins its endings on.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
)
# The vowel signs of Hebrew, Arabic and the Indian scripts are no letters to Python.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_ASCII_WORD = re.compile(r"\w\w+", re.A)
_WORD, _RUN = re.compile(rf"[\w{_MARKS}]{{2,}}|[{_EMOJI}]"), re.compile(f"[{_UNSPACED}]+")


def words_in(text: str) -> list[str]:
    """Where a script has no spaces, each character and each pair of neighbours."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFKC", text).lower()
    pieces = (
        run[at : at + size]
        for run in _RUN.findall(text)
        for size in (1, 2)
        for at in range(len(run) + 1 - size)
    )
    return [*_WORD.findall(_RUN.sub(" ", text)), *pieces]


def length_of(text: str) -> float:
    """In words, of which about two characters make one where there are no spaces."""
    return len(text.split()) + sum(map(len, _RUN.findall(text))) / 2


@dataclass(frozen=True)
class Counts:
    """How often each distinct text has each word. That learns nothing, so all folds share it."""

    texts: pd.Index
    words: pd.Index
    matrix: Any  # sparse, with an empty last row for a missing text

    def of(self, column: pd.Series, rows: Ints) -> Any:
        return self.matrix[column.array.codes[rows].astype(int) % self.matrix.shape[0]]


_counted: list[Counts] = []


def counts_in(column: pd.Series) -> Counts:
    import pandas as pd
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer

    texts = column.cat.categories
    if found := next((each for each in _counted if each.texts is texts), None):
        return found
    counter = CountVectorizer(analyzer=words_in, dtype=np.float64)
    try:
        matrix, words = counter.fit_transform([*texts, ""]), counter.get_feature_names_out()
    except ValueError:  # no text has a word
        matrix, words = sparse.csr_matrix((len(texts) + 1, 0)), []
    _counted[:] = [Counts(texts, pd.Index(words, dtype=object), matrix), *_counted[: _KEPT - 1]]
    return _counted[0]


def vocabulary(column: pd.Series, rows: Ints) -> tuple[list[str], Floats]:
    """The words that two or more of these rows have, and their inverse document frequency."""
    counts = counts_in(column)
    texts = np.bincount(counts.of(column, rows).indices, minlength=len(counts.words))
    kept = np.sort(
        np.argsort(-texts, kind="stable")[: min(_MOST_WORDS, (texts >= _FEWEST_TEXTS).sum())]
    )
    return counts.words[kept].tolist(), np.log((1 + len(rows)) / (1 + texts[kept])) + 1


def tf_idf(column: pd.Series, rows: Ints, words: list[str], weights: Floats) -> Any:
    """As `TfidfVectorizer(sublinear_tf=True)` gives it. Without words, one column of zeros."""
    from scipy import sparse
    from sklearn.preprocessing import normalize

    counts = counts_in(column)
    places, own = counts.words.get_indexer(words), counts.of(column, rows)
    found, own.data = np.flatnonzero(places >= 0), np.log(own.data) + 1
    shape = (len(counts.words), max(1, len(words)))
    return normalize(
        own @ sparse.csr_matrix((weights[found], (places[found], found)), shape), copy=False
    )
