"""The report leaves the building, so a library's message must not carry data or paths into it."""

import re

from cvreport.table.table import Table, is_text

_FOLDERS = re.compile(
    r"(?<![\w:/])(?:[A-Za-z]:)?(?:[/\\][^/\\'\"\n]*[^/\\'\"\s])+[/\\]|https?://\S+"
)
_VALUES = re.compile(r"\[.*[\d'\"].*\]|-?\d+\.\d{3,}")
_WORDS = re.compile(r"'([^']*)'|\"([^\"]*)\"|([\w@.-]{3,}\w)")


def scrubbed(message: str, table: Table) -> str:
    columns = (column for name, column in table.frame.items() if name != table.target)
    texts = [column.cat.categories for column in columns if is_text(column)]

    def hide(match: re.Match[str]) -> str:
        word = match[1] or match[2] or match[3]
        return "…" if any(word in levels for levels in texts) else match[0]

    return _WORDS.sub(hide, _VALUES.sub("…", _FOLDERS.sub("", message))).rstrip(".: ")
