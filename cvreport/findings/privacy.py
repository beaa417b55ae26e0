"""The report leaves the building, so a library's message must not carry data or paths into it."""

import re

from cvreport.table.table import Table, is_text

_FOLDERS = re.compile(
    r"(?<![\w:/])(?:[A-Za-z]:)?(?:[/\\][^/\\'\"\n]*[^/\\'\"\s])+[/\\]|https?://\S+"
)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)


def scrubbed(message: str, table: Table) -> str:
    texts = [
        c.cat.categories for name, c in table.frame.items() if is_text(c) and name != table.target
    ]

    def hide(match: re.Match[str]) -> str:
        return "'…'" if any((match[1] or match[2]) in levels for levels in texts) else match[0]

    return without_folders(_QUOTED.sub(hide, message)).rstrip(".: ")
