"""The models and the table, packed for a process that must then give the same scores."""

import functools
import hashlib
import pickle
import pickletools
import re
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import sklearn

from cvreport.errors import refusal
from cvreport.fitting.libraries import CORE_LIBRARIES
from cvreport.fitting.runner import Answer, FoldRunner, Job
from cvreport.imports import portable
from cvreport.words import code

# The threads of a process share the global seeds, the thread limits and the warning filters.
_ONE_FIT_AT_A_TIME = threading.Lock()


def pack(runner: FoldRunner, for_other_machines: bool = False) -> bytes:
    """A pickle of a job runner. Loading it refuses other versions of what the models use."""
    modules = _modules_named(portable([each.chains for each in runner.learners]))
    packages = _packages_of(modules) if for_other_machines else None
    versions = functools.partial(_versions, modules, packages)
    return pickle.dumps(_Parcel((versions, versions(), sklearn.get_config(), portable(runner))))


@dataclass(frozen=True)
class _Parcel:
    contents: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, self.contents


def _unpack(
    versions: Callable[[], dict[str, str]],
    expected: dict[str, str],
    config: dict[str, Any],
    pickled: bytes,
) -> Callable[[Any], Any]:
    _compare(versions(), expected)  # first, as a pickle from other versions may not load
    runner = pickle.loads(pickled)
    _compare(versions(), expected)  # again, for the modules that loading imported
    return functools.partial(_run_alone, runner, config)


def _run_alone(
    runner: FoldRunner, config: dict[str, Any], task: Job | bytes
) -> Answer | list[Answer]:
    """Run one job, or a pickled list of them."""
    with _ONE_FIT_AT_A_TIME, sklearn.config_context(**config):
        return runner(task) if isinstance(task, Job) else list(map(runner, pickle.loads(task)))


def _compare(found: dict[str, str], expected: dict[str, str]) -> None:
    for name, version in expected.items():
        if found.get(name, version) != version:
            raise refusal(f"{name} is {found[name]} on a worker and {version} here")


def _modules_named(pickled: bytes) -> list[str]:
    """Every word of a pickle that may be a module. That includes imports inside own functions."""
    words = {word for _, word, _ in pickletools.genops(pickled) if isinstance(word, str)}
    names = {word for word in words if re.fullmatch(r"\w+(\.\w+)*", word)}
    ignored = {*sys.stdlib_module_names, "__main__", "cloudpickle", "cvreport"}
    names = {name for name in names if name.partition(".")[0] not in ignored}
    return sorted({*CORE_LIBRARIES, *names, *(name.partition(".")[0] for name in names)})


def _packages_of(modules: Iterable[str]) -> list[str]:
    """The distributions of the models' libraries, and all that those require."""
    providers = metadata.packages_distributions()
    core = {package for module in CORE_LIBRARIES for package in providers.get(module, ())}
    waiting = {package for module in modules for package in providers.get(module, ())}
    found: set[str] = set()
    while waiting := waiting - found - core:
        found.add(package := waiting.pop())
        with suppress(metadata.PackageNotFoundError):
            needs = [need for need in metadata.requires(package) or () if "extra" not in need]
            waiting |= {re.split(r"[^\w.-]", need)[0] for need in needs}
    return sorted(found)


def _versions(modules: Collection[str], packages: Collection[str] | None) -> dict[str, str]:
    """Of the loaded modules, which an upgrade does not change; given `packages`, on disk too."""
    loaded = {name: vars(sys.modules[name]) for name in modules if sys.modules.get(name)}
    found = {"Python": "{}.{}".format(*sys.version_info)}
    for name, module in loaded.items():
        if "." not in name and "__version__" in module:
            found[code(name)] = str(module["__version__"])
    if packages is None:
        return found
    for package in packages:
        with suppress(metadata.PackageNotFoundError):
            found[f"the package {code(package)}"] = metadata.version(package)
    found["the code of `cvreport`"] = _own_checksum()
    for name, module in loaded.items():
        file = Path(module.get("__file__") or "")
        # A library under development changes without a new version.
        if file.suffix == ".py" and file.is_file() and name.partition(".")[0] not in CORE_LIBRARIES:
            found[f"the code of {code(name)}"] = _checksum([file])
    return found


@functools.cache
def _own_checksum() -> str:
    root = Path(__file__).parents[1]
    return _checksum(f for f in root.rglob("*.py") if f.parent.name not in ("specs", "templates"))


def _checksum(files: Iterable[Path]) -> str:
    sources = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]
