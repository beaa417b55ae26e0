"""Classes that a spec names by import path. Nothing but a checked class is ever called."""

import importlib
import inspect
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from cvreport.errors import Problems, refusal
from cvreport.words import closest, code, listing, one_line, suggestion

Role = Literal["an estimator", "a transformer", "a sampler", "a splitter"]
_METHODS: dict[Role, list[tuple[str, ...]]] = {
    "an estimator": [("fit", "predict")],
    "a transformer": [("fit", "transform")],
    "a sampler": [("fit_resample",)],
    "a splitter": [("split", "get_n_splits")],
}
_PACKAGES = {"imblearn": "imbalanced-learn", "sklearn": "scikit-learn"}
_folder = Path()
_ours_to_forget: list[str] = []
_loaded_before: set[str] = set()


@contextmanager
def modules_beside(folder: Path) -> Iterator[None]:
    """Let the spec name Python files in its folder, always as they are on disk now."""
    global _folder, _loaded_before
    for name in _ours_to_forget:
        sys.modules.pop(name, None)
    _loaded_before, writes_bytecode, _folder = set(sys.modules), sys.dont_write_bytecode, folder
    sys.path.append(str(folder))  # last, so that a stray `random.py` shadows nothing
    importlib.invalidate_caches()
    try:
        yield
    finally:
        _ours_to_forget[:] = set(own_modules()) - _loaded_before
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(str(folder))]
        sys.dont_write_bytecode = writes_bytecode


def own_modules() -> list[str]:
    """The loaded modules that lie beside the spec."""
    return [name for name, module in list(sys.modules.items()) if _lies_beside(name, module)]


def _lies_beside(name: str, module: object) -> bool:
    details, top = getattr(module, "__dict__", {}), name.partition(".")[0]
    is_bare_folder = details.get("__file__", "") is None and "__path__" in details
    places = details["__path__"] if is_bare_folder else [details.get("__file__")]
    starts = (f"{_folder}{os.sep}{top}.", f"{_folder}{os.sep}{top}{os.sep}")
    return top != "cvreport" and any(f"{place}{os.sep}".startswith(starts) for place in places)


def imported_by_caller(module: str) -> bool:
    """Whether a program loaded this module itself, so that its file may have changed since."""
    return module in _loaded_before


def portable(value: object) -> bytes:
    """A pickle that carries the user's own classes, so that it loads where their files are not."""
    import cloudpickle

    modules = [sys.modules[name] for name in own_modules()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def load_class(path: str, *roles: Role) -> type:
    module_name, _, class_name = path.rpartition(".")
    top, *inner = module_name.split(".")
    only = f"A spec can only name {listing(roles, 'or')} class."
    if not all(part.isidentifier() for part in path.split(".")):
        raise refusal(f"{code(path)} is not an import path such as `sklearn.svm.SVC`.", "type")
    if top in sys.stdlib_module_names or "__main__" in inner:
        raise refusal(
            f"{code(path)} is part of Python itself. {only} "
            "If you mean your own file, give it another name.",
            "type",
        )
    module = _import(module_name)
    found = getattr(module, class_name, None)
    if found is None:
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        hint = suggestion(class_name, classes) if classes else only
        raise refusal(f"{code(module_name)} has no {code(class_name)}. {hint}", "type")
    if not inspect.isclass(found) or not any(
        all(hasattr(found, method) for method in methods)
        for role in roles
        for methods in _METHODS[role]
    ):
        raise refusal(f"{code(path)} cannot be used here. {only}", "type")
    return found


def _import(name: str) -> Any:
    top = name.partition(".")[0]
    if (_folder / top).is_dir() or (_folder / f"{top}.py").is_file():
        # With bytecode, Python would miss an edit of the same size within the same second.
        sys.dont_write_bytecode = True
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        absent = missing.name or name
        if "." in absent:
            raise refusal(f"there is no module {code(absent)}. Check the path.", "type") from None
        raise refusal(
            f"{code(absent)} is not installed. Run `pip install {_PACKAGES.get(absent, absent)}`, "
            f"or if it is your own, put {code(absent + '.py')} beside the spec.",
            "type",
        ) from None
    except (Exception, SystemExit) as error:
        raise refusal(f"importing {code(name)} failed: {described(error)}", "type") from None


def construct(cls: type, params: Mapping[str, Any], seed: int) -> Any:
    """Call a class from `load_class`, seeded, refusing parameters that it does not have."""
    signature = inspect.signature(cls).parameters
    known = [name for name, each in signature.items() if each.kind is not each.VAR_KEYWORD]
    takes_any = len(known) < len(signature)
    problems = Problems()
    for name in params:
        # LightGBM and XGBoost accept any name and ignore a misspelt one.
        if name not in known and (
            not takes_any or closest(name, _inherited(cls), 0.9) not in (None, name)
        ):
            hint = suggestion(name, _inherited(cls) if takes_any else known)
            problems.add(f"{cls.__name__} has no parameter {code(name)}. {hint}", "params", name)
    problems.raise_any()
    tuples = {name for name in known if isinstance(signature[name].default, tuple)}
    given = {
        name: tuple(value) if name in tuples and isinstance(value, list) else value
        for name, value in params.items()
    }
    try:
        made = cls(**given)
    except Exception as error:
        raise refusal(
            f"{cls.__name__} rejects these `params`: {described(error)}", "params"
        ) from None
    if getattr(made, "random_state", 0) is None:
        made.random_state = seed
    return made


def _inherited(cls: type) -> list[str]:
    return [name for base in cls.__mro__[:-1] for name in inspect.signature(base).parameters]


def described(error: BaseException) -> str:
    first_line = next(iter(str(error).strip().splitlines()), "")
    return one_line(f"{type(error).__name__}: {first_line}")[:300].rstrip(": ")
