"""Small pieces of English shared by messages and reports.

Sentences are plain text in which a user's own words stand between backticks, as in Markdown.
"""

import difflib
import json
import re
from collections.abc import Iterable
from typing import Any

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
DIRECTION_CONTROL = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
ISOLATE, END_ISOLATE = "\u2068", "\u2069"
# Hebrew, Arabic and the other scripts that run from right to left.
_RTL = r"\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
RIGHT_TO_LEFT = re.compile(f"[{_RTL}]")
# A name outside backticks ends at a Latin letter, or at the punctuation of our lists.
_BETWEEN_LETTERS = rf"(?![,:;/] )[^A-Za-z`(){_RTL}]"
_BARE_NAME = rf"[{_RTL}](?:(?:{_BETWEEN_LETTERS})*(?:[{_RTL}]|\([{_RTL}][^()`]*\)))*\w*"
_LONE_NAME = rf"^[{_RTL}](?:{_BETWEEN_LETTERS}|[{_RTL}])*$"  # as in a cell or a legend
_NAME = re.compile(f"{CODE_SPAN.pattern}|{_LONE_NAME}|{_BARE_NAME}")


def escape_direction(text: str) -> str:
    """Spell out the invisible characters that reorder text, as a quoted YAML value would."""
    return DIRECTION_CONTROL.sub(lambda found: f"\\u{ord(found[0]):x}", text)


def one_line(text: object) -> str:
    """Replace line breaks and control characters, which could steer a terminal or a header."""
    return escape_direction(_CONTROL.sub(" ", str(text)))


def isolated(name: str) -> str:
    """Keep a right-to-left name from pulling the numbers and names beside it out of order."""
    return f"{ISOLATE}{name}{END_ISOLATE}" if RIGHT_TO_LEFT.search(name) else name


def displayed(text: object) -> str:
    """One line with its names isolated. Apply it last, as `one_line` would spell the marks out."""
    return _NAME.sub(lambda name: isolated(name[0]), one_line(text))


def code(text: object) -> str:
    """Quote a name so that no character in it can end the quotation."""
    inner = one_line(text) or " "
    longest = max(map(len, re.findall("`+", inner)), default=0)
    fence = "`" * (longest + 1)
    return f"{fence} {inner} {fence}" if longest else f"{fence}{inner}{fence}"


def inside(span: re.Match[str]) -> str:
    """The name that a match of `CODE_SPAN` quotes."""
    return span[2][1:-1] if len(span[1]) > 1 else span[2]


def unquoted(text: str) -> str:
    """A sentence for a place that shows no quotation."""
    return CODE_SPAN.sub(inside, text)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], last: str = "and", most: int = 8) -> str:
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def names(items: Iterable[object], last: str = "and", most: int = 8) -> str:
    return listing(map(code, items), last, most)


def percent(share: float) -> str:
    """A share in whole percents that never rounds to all or nothing."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def yaml_word(text: str) -> str:
    """A name as it must be typed in a spec."""
    is_plain = re.fullmatch(r"\w([\w.()/ -]*[\w.)])?", text) and text != "null"
    return text if is_plain else escape_direction(json.dumps(text, ensure_ascii=False))


def yaml_flow(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{yaml_word(key)}: {yaml_flow(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_flow, value))}]"
    return str(value).lower() if isinstance(value, bool) else yaml_word(str(value))


def closest(typed: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    choices = {choice.casefold(): choice for choice in known}
    close = difflib.get_close_matches(typed.casefold()[:200], choices, n=1, cutoff=cutoff)
    return choices[close[0]] if close else None


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A did-you-mean, or the choices when nothing is close."""
    choices = list(known)
    if meant := closest(typed, choices):
        return f"Did you mean {code(meant)}?"
    return f"Choose from {names(choices, 'or', 20)}." if choices else "Remove it."
