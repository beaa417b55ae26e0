"""Numbers as people and spreadsheets write them."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cvreport.arrays import Floats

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


class Written(NamedTuple):
    sign: str
    digits: str  # with their separators
    power: str
    unit: str


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    unit: str = ""

    def plain(self, text: str) -> str | None:
        """The number as a clean file would hold it, if the text is one."""
        number = split(text)
        if not number or number.unit not in ("", self.unit):
            return None
        if not _DIGITS[self.decimal].fullmatch(number.digits):
            return None
        power = f"e{int(number.power[1:] or 0) - 2}" if number.unit == "%" else number.power
        return number.sign + number.digits.translate(_TO_PLAIN[self.decimal]) + power

    def read(self, texts: Iterable[str], stored: dict[str, float]) -> Floats:
        """NaN where a text is no number."""
        texts = list(texts)
        plain = "\n".join(["x", *(self.plain(text) or "nan" for text in texts)])
        # Python's float() can differ in the last bit from pandas on the clean file.
        try:
            values = np.array(pd.read_csv(io.StringIO(plain), dtype=float)["x"])
        except ValueError:  # pandas 2 rejects exponents beyond the range of a float
            values = np.array(plain.split()[1:], dtype=float)
        if stored:
            values = np.array([stored.get(*pair) for pair in zip(texts, values, strict=True)])
        return values


def split(text: str) -> Written | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if not (match := _NUMBER.fullmatch(text)):
        return None
    opened, sign, before, inner, digits, power, after, close = match.groups("")
    signs = opened + sign + inner + close
    if signs not in ("", "+", "-", "()") or (before and after):
        return None
    return Written("" if signs in "+" else "-", digits, power, (before or after).strip())


def looks_numeric(text: str) -> bool:
    return (number := split(text)) is not None and number.unit in _SIGNS


def proven_decimal(text: str) -> str | None:
    """The decimal mark, if the number can be read in only one way."""
    if ("." in text or "," in text) and (number := split(text)):
        fitting = [mark for mark, form in _DIGITS.items() if form.fullmatch(number.digits)]
        if len(fitting) == 1:
            return fitting[0]
        if number.power or number.unit in ("$", "£"):
            return "."
    return None


def common_unit(texts: Iterable[str]) -> str:
    """The sign or unit beside the numbers. Letters count only beside a real measurement."""
    numbers = {text: number for text in texts if (number := split(text))}
    units = Counter(number.unit for number in numbers.values() if number.unit)
    if not units:
        return ""
    [(unit, times)] = units.most_common(1)
    is_measured = any(
        number.unit == unit and (not number.digits.isdigit() or (" " in text and times > 10))
        for text, number in numbers.items()
    )
    return unit if unit in _SIGNS or (is_measured and 2 * times > len(numbers)) else ""
