"""Errors and warnings of a fit. Their text may quote a cell, so it never enters a report."""

import re
import traceback
from pathlib import PurePath
from warnings import WarningMessage

from cvreport.evaluation import Cause, Failure
from cvreport.imports import described, is_installed

_SIGNS: dict[Cause, str] = {
    "candidate": r"^FitFailedWarning",
    "negative": r"negative values in data|must be non-negative",
    "text": r"could not convert string|pandas dtypes must be|to float",
    "gaps": r"input (X )?contains NaN",
    "sparse": r"dense data is required",
    "memory": r"^\w*MemoryError|bad_alloc",
    "column": r"not a column of the dataframe|columns are missing|column names are not columns",
    "unconverged": r"converge",
}


class FitError(Exception):
    """A fault that cvreport found in a fit, told in its own words."""


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, FitError):
        return Failure(str(error))
    frames = [
        (frame.f_globals.get("__name__", ""), frame.f_globals.get("__file__") or "", line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    own = [f for f in frames if not f[0].startswith("cvreport.") and not is_installed(f[0])]
    module, file, line = (own or frames)[-1]
    return _failure(error, file if own else module, line)


def failure_of_warning(warning: WarningMessage) -> Failure:
    assert isinstance(warning.message, Warning)
    return _failure(warning.message, warning.filename, warning.lineno)


def _failure(error: BaseException, file: str, line: int) -> Failure:
    whole = f"{type(error).__name__} {error}"[:2000]
    cause = next((name for name, sign in _SIGNS.items() if re.search(sign, whole, re.I)), None)
    # Code that was sent to a worker, or typed in a notebook, has no file of its own.
    place = f"`{PurePath(file).name}`" if file and not file.startswith("<") else "your own code"
    summary = f"`{type(error).__name__}` in {place}, line {line}"
    text = " ".join(str(error).split())[:300] if isinstance(error, Warning) else described(error)
    return Failure(summary, cause or "", text)
