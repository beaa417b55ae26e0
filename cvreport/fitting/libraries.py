"""What each boosting library and scikit-learn release needs, beyond the common interface."""

import inspect
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cvreport.errors import refusal
from cvreport.imports import declared_parameters

CORE_LIBRARIES = ("sklearn", "numpy", "scipy", "pandas")
_BOOSTERS = ("lightgbm", "xgboost", "catboost")
_BY_PROBABILITIES = (
    "lightgbm.LGBMClassifier",
    "xgboost.XGBClassifier",
    "sklearn.RandomForestClassifier",
    "sklearn.ExtraTreesClassifier",
)
_L1_RATIOS = {"l1": 1.0, "l2": 0.0}


def library_of(cls: type) -> str:
    """The boosting library that a class comes from, or inherits from."""
    tops = (base.__module__.partition(".")[0] for base in cls.__mro__)
    return next((top for top in tops if top in _BOOSTERS), "")


def reads_categories(estimator: Any) -> bool:
    names = (base.__name__ for base in type(estimator).__mro__)
    return bool(library_of(type(estimator))) or any(
        name.startswith("HistGradientBoosting") for name in names
    )


def last_step(estimator: Any) -> Any:
    """Of a plain scikit-learn pipeline. Any other estimator is returned as it is."""
    return estimator.steps[-1][1] if exact_name(estimator) == "sklearn.Pipeline" else estimator


def exact_name(estimator: Any) -> str:
    """Such as `lightgbm.LGBMRegressor`. A subclass has its own, since it may do anything."""
    return f"{type(estimator).__module__.partition('.')[0]}.{type(estimator).__name__}"


def one_call(estimator: Any) -> str | None:
    """The method from which all of a classifier's outputs follow, where that is known."""
    last = last_step(estimator)
    objective = getattr(last, "objective", None)
    is_usual = objective in (None, "binary", "multiclass", "binary:logistic", "multi:softprob")
    return "predict_proba" if exact_name(last) in _BY_PROBABILITIES and is_usual else None


def is_scikit_learn(value: Any) -> bool:
    """Whether nothing in it is an estimator or a function from elsewhere."""
    if isinstance(value, list | tuple | dict):
        return all(map(is_scikit_learn, value.values() if isinstance(value, dict) else value))
    if hasattr(value, "get_params") and not isinstance(value, type):
        is_own = exact_name(value).startswith("sklearn.")
        return is_own and is_scikit_learn(value.get_params(deep=False))
    module = getattr(value, "__module__", None) or type(value).__module__
    return module.partition(".")[0] in ("sklearn", "numpy", "builtins")


def takes_sparse(estimator: Any) -> bool:
    from sklearn.utils import get_tags

    try:
        return bool(get_tags(estimator).input_tags.sparse)
    except AttributeError:  # it has no tags
        return False


def predicts(estimator: Any) -> bool:
    """A stack with the default final estimator has no `predict` until it is fitted."""
    return hasattr(estimator, "predict") or hasattr(estimator, "final_estimator")


def settable(estimator: Any) -> list[str]:
    """The names that `set_params` takes. A booster lists only some of its own."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    parts = {"": estimator} | {f"{name}__": each for name, each in params.items()}
    boosters = ((start, type(each)) for start, each in parts.items() if library_of(type(each)))
    return [*params, *(start + n for start, cls in boosters for n in parameter_names(cls) or ())]


def with_nested(estimator: Any) -> Iterator[Any]:
    """An estimator and all those inside it."""
    yield estimator
    for _, inner in _inner(estimator):
        yield from with_nested(inner)


def first_readers(estimator: Any) -> Iterator[Any]:
    """The estimators that get the columns as they arrive, through any wrappers."""
    inner = [each for name, each in _inner(estimator) if name != "final_estimator"]
    if hasattr(estimator, "named_steps"):
        inner = [each for each in inner if not hasattr(each, "fit_resample")][:1]
    elif not predicts(estimator):
        inner = []
    if not inner:
        yield estimator
    for each in inner:
        yield from first_readers(each)


def columns_read(readers: list[Any]) -> set[str] | None:
    """The columns that column transformers pick by name, if they drop all others."""
    named: set[str] = set()
    for reader in readers:
        if not hasattr(reader, "transformers") or reader.remainder != "drop":
            return None
        for _, step, columns in reader.transformers:
            if not all(isinstance(name, str) for name in np.ravel(columns)):
                return None
            named.update(np.ravel(columns).tolist() if step != "drop" else ())
    return named


def places_read(readers: list[Any], given: pd.Index) -> set[int] | None:
    """Which of the `given` columns reach a step of the column transformers, if that is plain."""
    places, read = pd.Series(range(len(given)), given), set()
    for reader in readers:
        if not hasattr(reader, "transformers"):
            return None
        rest = set(places)
        for _, step, columns in reader.transformers:
            ends = (
                [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
            )
            by = places.loc if any(isinstance(each, str) for each in ends) else places.iloc
            if callable(columns):
                return None
            try:
                picked = set(np.ravel(by[columns]).tolist())
            except (LookupError, TypeError, ValueError):  # its fit will say so
                return None
            rest -= picked
            read |= picked if step != "drop" else set()
        read |= rest if reader.remainder != "drop" else set()
    return read


def _inner(estimator: Any) -> Iterator[tuple[str, Any]]:
    def within(value: Any) -> Iterator[Any]:
        if isinstance(value, list | tuple):
            yield from (found for item in value for found in within(item))
        elif hasattr(value, "fit") and not isinstance(value, type):
            yield value

    if hasattr(estimator, "named_steps"):  # a subclass may have no `steps` parameter
        params = {"steps": estimator.steps}
    else:
        params = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    return ((name, found) for name, value in params.items() for found in within(value))


def parameter_names(cls: type) -> list[str] | None:
    """All the names that a class takes, or None if it takes any."""
    if (declared := declared_parameters(cls)) is not None or library_of(cls) != "lightgbm":
        return declared
    from lightgbm.basic import _ConfigAliases  # it ignores a name that is not among these

    aliases = _ConfigAliases._get_all_param_aliases().values()
    return [*inherited_names(cls), *(name for names in aliases for name in names)]


def inherited_names(cls: type) -> list[str]:
    return [name for base in cls.__mro__[:-1] for name in inspect.signature(base).parameters]


def limit_threads(estimator: Any, threads: int) -> None:
    if library_of(type(estimator)) == "catboost":
        estimator.set_params(thread_count=threads)
    # To scikit-learn None means "as the caller says"; to the boosting libraries, every core.
    elif hasattr(estimator, "n_jobs") and (
        estimator.n_jobs or not type(estimator).__module__.startswith(("sklearn", "imblearn"))
    ):
        estimator.n_jobs = threads
        for alias in {"num_threads", "num_thread", "nthread", "nthreads"} & vars(estimator).keys():
            estimator.set_params(**{alias: threads})


def set_defaults(estimator: Any, seed: int) -> None:
    """The spec's seed, and no files left behind."""
    if library_of(type(estimator)) == "catboost":
        given = estimator.get_params()
        if not given.keys() & {"random_seed", "random_state"}:
            estimator.set_params(random_seed=seed)
        if not given.keys() & {"allow_writing_files", "train_dir"}:
            estimator.set_params(allow_writing_files=False)
    elif getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed


def announce_categories(estimator: Any, columns: tuple[str, ...]) -> None:
    library = library_of(type(estimator))
    if library == "xgboost":
        estimator.set_params(enable_categorical=True)
    elif library == "catboost" and "cat_features" not in (given := estimator.get_params()):
        texts = given.get("text_features", ())
        estimator.set_params(cat_features=tuple(name for name in columns if name not in texts))


def logistic_params(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """`C` or `alpha`, and `penalty` or `l1_ratio`, as the installed scikit-learn spells them."""
    params, known = dict(given), inspect.signature(cls).parameters
    if {"C", "alpha"} <= params.keys():
        raise refusal("`alpha` is 1 / `C`. Give only one of them.", "params", "alpha")
    if "penalty" in known and known["penalty"].default == "l2":
        if params.get("l1_ratio") and "penalty" not in params:
            params["penalty"] = "elasticnet"
    elif params.get("penalty", "") in (*_L1_RATIOS, "elasticnet", None):
        if (penalty := params.pop("penalty")) is None:
            params.pop("alpha", None)
            params["C"] = math.inf
        elif penalty in _L1_RATIOS:
            params["l1_ratio"] = _L1_RATIOS[penalty]
    wanted, other = ("alpha", "C") if "alpha" in known else ("C", "alpha")
    value = params.get(other)
    if isinstance(value, int | float) and (value > 0 or (value == 0 and other == "alpha")):
        params[wanted] = 1 / params.pop(other) if value else math.inf
        params.pop(other, None)
    return params
