"""Digests of everything that can change a prediction."""

import functools
import hashlib
import io
import os
import pickle
import platform
import sys
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import sklearn

from cvreport.arrays import digest
from cvreport.fitting.learner import Learner
from cvreport.fitting.libraries import CORE_LIBRARIES, with_nested
from cvreport.fitting.runner import FoldRunner
from cvreport.imports import is_installed
from cvreport.version import __version__


def learner_digests(runner: FoldRunner) -> list[str | None]:
    """None for a model that depends on something which no digest can vouch for."""
    table, columns = runner.table, runner.table.column_digests
    given = {id(each.given): each.given for each in runner.learners if each.given}
    given_digests = {key: joblib.hash(each) for key, each in given.items()}
    shared = (table.y, table.weights, table.classes, table.positive, runner.seed)
    timeline = (
        (repr(table.forecast), table.series, table.steps, table.target, table.time)
        if table.forecast
        else ()
    )
    surroundings = digest(_own_source(), _environment())

    def of(learner: Learner) -> str | None:
        metric = runner.tuning_metric if learner.settings else None
        scorer = getattr(metric and metric.formula, "scorer", None)
        pickler = _Contents(content := io.BytesIO())
        try:
            pickler.dump([learner.chains, scorer])
        except Exception:  # an object may refuse to be pickled in any way that it likes
            return None
        if pickler.is_open_ended and learner.cache_tag is None:
            return None
        parts: list[Any] = [content.getvalue(), learner.cache_tag, learner.preset]
        parts += [learner.preprocess, learner.scale, learner.chooses_solver]
        parts += [learner.calibrate, learner.log_shift, learner.kinds]
        if learner.given:
            parts += [given_digests[id(learner.given)], table.labels.tolist(), table.target]
        else:
            rules = table.provenance.rules
            parts += [
                (columns[n], rules[n].dtype, rules[n].levels, rules[n].ordered)
                for n in learner.features
            ]
        if learner.splits_inside:
            parts += [learner.tune_folds, table.in_new_areas, table.map_unit, table.ordered]
            parts += [table.steps, table.groups, table.duplicate_groups]
            parts += map(columns.get, (table.time or "", *table.coordinates))
        if metric:
            parts += [metric.name, learner.threshold]
            parts += [*columns.values()] if scorer else []  # it may read any of them
        return digest(*parts, *shared, *timeline, surroundings)

    return [of(learner) for learner in runner.learners]


class _Contents(pickle.Pickler):
    """Writes unfitted estimators with the files that they name, and notices own code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # so that equal values give equal bytes, shared or not
        self.is_open_ended, self._is_installed = False, functools.cache(is_installed)

    def persistent_id(self, value: Any) -> Any:
        is_named = hasattr(value, "__qualname__") and not isinstance(value, types.MethodType)
        module = getattr(value if is_named else type(value), "__module__", None) or "builtins"
        # A saved model of ours holds its estimators as bytes, which may be anyone's code.
        if module == "cvreport" or not self._is_installed(module):
            self.is_open_ended = True
            if is_named:
                source = getattr(sys.modules.get(module), "__file__", None) or ""
                return f"{module}.{value.__qualname__} {_file_digest(source)}".encode()
        if isinstance(value, str | os.PathLike) and os.fspath(value):
            path = os.path.expanduser(value)  # noqa: PTH111
            self.is_open_ended |= os.path.isdir(path)  # noqa: PTH112
            return f"{path} {found}".encode() if (found := _file_digest(path)) else None
        return None


def _file_digest(path: str) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 - any text may be tried, however long
        return ""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _environment() -> list[Any]:
    """Every installed package, since any may be a dependency of a model."""
    stamps = [
        (file.parent.name, file.stat().st_mtime_ns)
        for folder in dict.fromkeys(sys.path)
        for pattern in ("*.dist-info/METADATA", "*.egg-info/PKG-INFO")
        for file in sorted(Path(folder).glob(pattern))
    ]
    return [sys.version, sklearn.get_config(), *map(library_version, CORE_LIBRARIES), *stamps]


@functools.cache
def _own_source() -> str:
    root = Path(__file__).parents[1]
    parts = ("data", "fitting", "metrics", "splits")
    files = [file for part in parts for file in (root / part).rglob("*.py")]
    files += [root / "evaluation.py", root / "arrays.py"]
    return digest(*(file.read_bytes() for file in sorted(files)))


def library_version(top: str) -> str:
    return str(getattr(sys.modules.get(top), "__version__", ""))


def versions(learners: Sequence[Learner]) -> dict[str, str]:
    links = (link for learner in learners for chain in learner.chains for link in chain)
    used = {type(part).__module__.partition(".")[0] for link in links for part in with_nested(link)}
    found = {name: library_version(name) for name in (*CORE_LIBRARIES, *sorted(used))}
    ours = {"cvreport": __version__, "Python": platform.python_version()}
    return ours | {name: version for name, version in found.items() if version}
