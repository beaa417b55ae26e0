"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cvreport.arrays import Floats

PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.A)
_CURRENCY = r"(?:US|R|[AC])?\$|[€£¥₹₩₽]|(?:USD|EUR|GBP|CHF) "
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<before>{_CURRENCY}) ?(?P<inner>[-(])?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’](?=[0-9]{3}))*+)(?P<power>[eE][-+]?[0-9]{1,3})?"
    r"(?P<after> ?(?:[%$€£¥₹₩₽]|°?[^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?[23]?|°))?(?P<close>[-)])?"
)
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+"
        rf"|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})"  # 12,34,567 in India
        rf"([{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_SIGNS = frozenset({"", "%", "USD", "EUR", "GBP", "CHF", "US$", "R$", "A$", "C$", *"$€£¥₹₩₽"})
_POWERS = {"k": 3, "K": 3, "m": 6, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}


class Written(NamedTuple):
    sign: str
    digits: str  # with their separators
    power: str
    unit: str
    suffix: str  # such as the K of `698.62K`, which may also be a unit


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    unit: str = ""
    scaled: bool = False  # K, M and B multiply

    def plain(self, text: str) -> str | None:
        """The number as a clean file would hold it, if the text is one."""
        if text.isdigit() and text.isascii():
            return text
        if not (number := split(text)) or not _DIGITS[self.decimal].fullmatch(number.digits):
            return None
        if number.unit + ("" if self.scaled else number.suffix) not in ("", self.unit):
            return None
        shift = -2 if number.unit == "%" else _POWERS.get(number.suffix, 0) if self.scaled else 0
        power = f"e{int(number.power[1:] or 0) + shift}" if shift else number.power
        return number.sign + number.digits.translate(_TO_PLAIN[self.decimal]) + power

    def read(self, texts: list[str], stored: dict[str, float]) -> Floats:
        """NaN where a text is no number."""
        plain = np.array([stored[t] if t in stored else self.plain(t) for t in texts], object)
        # Python's float() can differ in the last bit from pandas on the clean file.
        return np.array(pd.to_numeric(plain, errors="coerce"), dtype=float)


def split(text: str) -> Written | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if not (match := _NUMBER.fullmatch(text)):
        return None
    opened, sign, before, inner, digits, power, after, close = match.groups("")
    signs = opened + sign + inner + close
    suffix, after = (after.strip(), "") if after.strip() in _POWERS else ("", after)
    if signs not in ("", "+", "-", "()") or (before and after):
        return None
    return Written("" if signs in "+" else "-", digits, power, (before or after).strip(), suffix)


def looks_numeric(text: str) -> bool:
    return (number := split(text)) is not None and number.unit in _SIGNS and not number.suffix


def proven_decimal(text: str) -> str | None:
    """The decimal mark, if the number can be read in only one way."""
    if ("." in text or "," in text) and (number := split(text)):
        fitting = [mark for mark, form in _DIGITS.items() if form.fullmatch(number.digits)]
        if len(fitting) == 1:
            return fitting[0]
        if number.power or number.unit in ("$", "£"):
            return "."
    return None


def number_format(texts: Collection[str], decimal: str) -> NumberFormat:
    """With the sign or unit beside the numbers. Letters count only beside a real measurement."""
    numbers = {text: number for text in texts if not text.isdigit() and (number := split(text))}
    total = len(numbers) + sum(map(str.isdigit, texts))
    scaled = _are_scaled(list(numbers.values()), [text for text in texts if text.isdigit()])
    written = {text: n.unit if scaled else n.unit + n.suffix for text, n in numbers.items()}
    [(unit, times)] = Counter(filter(None, written.values())).most_common(1) or [("", 0)]
    is_measured = 2 * times > total and any(
        written[text] == unit and (not number.digits.isdigit() or (" " in text and times > 10))
        for text, number in numbers.items()
    )
    return NumberFormat(decimal, unit if unit in _SIGNS or is_measured else "", scaled)


def _are_scaled(numbers: list[Written], integers: list[str]) -> bool:
    """One letter beside every number may be kelvins, metres or months, and `12B` a house."""
    marked = [number for number in numbers if number.suffix]
    suffixes = {number.suffix for number in marked}
    powers = {_POWERS[each] for each in suffixes}
    if not marked or any(number.unit not in _SIGNS for number in numbers):
        return False
    if any(number.unit for number in marked):
        return True
    has_bare = len(marked) < len(numbers) + len(integers)
    if not all(number.digits.isdigit() for number in marked):
        return len(powers) > 1 or (has_bare and suffixes != {"m"})
    if has_bare and powers in ({3}, {3, 6}):
        return True
    # Counts pass through the hundreds and skip no letter. Seats such as `3B` and `7K` do neither.
    has_hundreds = any(len(digits) > 2 for digits in integers + [n.digits for n in numbers])
    return has_hundreds and len(powers) > 1 and max(powers) - min(powers) < 3 * len(powers)
