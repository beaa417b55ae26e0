"""Categories: which spellings mean the same, and in what order the levels stand."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias

Matching: TypeAlias = Literal["exact", "caseless", "boolean"]

_TRUTHS = dict.fromkeys(("false", "no", "f", "n", "0"), "0")
_TRUTHS |= dict.fromkeys(("true", "yes", "t", "y", "1"), "1")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.A)


def is_plain_number(text: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(text))


def are_booleans(texts: Iterable[str]) -> bool:
    lower = {text.lower() for text in texts}
    words = lower - {"0", "1"}
    if not words or not lower <= _TRUTHS.keys():
        return False
    # F beside N, or N beside digits, are codes for something else.
    mixes_letters = lower & {"y", "n"} and lower & {"t", "f"}
    return not mixes_letters and (words == lower or any(len(word) > 1 for word in words))


def meaning(text: str, matching: Matching) -> str:
    """What the spellings of one level share."""
    if matching == "exact":
        return text
    lower = unicodedata.normalize("NFKC", text).casefold()  # full-width letters too
    if matching == "boolean":
        return _TRUTHS.get(lower, text)
    is_code = (len(text) < 3 and lower != "no") or bool(re.fullmatch(r"\S*\d\S*", text[:100]))
    if is_code:
        return text  # `a` and `A` can be two grades
    return " ".join(lower.removesuffix(".").split())


def commonest_spellings(counts: dict[str, int], matching: Matching) -> dict[str, str]:
    """The spelling that stands for each meaning."""
    spellings: dict[str, str] = {}
    for text in sorted(counts, key=counts.__getitem__, reverse=True):
        spellings.setdefault(meaning(text, matching), text)
    return spellings


def ordered(levels: Collection[str], matching: Matching) -> list[str]:
    if matching == "boolean":
        return sorted(levels, key=lambda level: (meaning(level, matching), level))
    if all(map(is_plain_number, levels)):
        return sorted(levels, key=lambda level: (float(level), level))
    return sorted(levels)
