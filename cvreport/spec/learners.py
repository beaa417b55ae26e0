"""A model of the spec as estimator objects, checked against the table."""

import copy
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.model_selection import ParameterGrid, ParameterSampler

from cvreport import limits
from cvreport.data.columns import existing_column, refuse_role_as_feature
from cvreport.data.options import Task
from cvreport.data.roles import refuse_reserved
from cvreport.data.table import Table
from cvreport.data.target import TaskHint
from cvreport.errors import Problems, Refused, refusal
from cvreport.evaluation import Setting
from cvreport.fitting import libraries, parameters
from cvreport.fitting.encodings.catalog import ENCODINGS
from cvreport.fitting.learner import GivenData, Learner, encoded_by
from cvreport.fitting.preprocessing import encoded_width
from cvreport.fitting.presets import BASELINE, FORECAST_RULES, MODEL_TYPES
from cvreport.fitting.sharing.shared import sharing_sets
from cvreport.fitting.shortcuts.shortcut import understands
from cvreport.imports import Role, is_installed, load_class
from cvreport.metrics.catalog import find_metric
from cvreport.spec import estimators
from cvreport.spec.models import ModelOptions
from cvreport.spec.outside import read_predictions
from cvreport.spec.text import parameters_text, plain, recipe_of, setting_text
from cvreport.words import code, suggestion

_LAGS_AND_CALENDAR = 35  # roughly
_STEP_ROLES: tuple[Role, ...] = ("a transformer", "a sampler")


def task_hint(
    models: Sequence[ModelOptions], objects: Sequence[Any], metrics: Sequence[str]
) -> TaskHint:
    tasks = {
        _task_of(own) if own is not None else _task_of_type(m.type)
        for m, own in zip(models, objects, strict=True)
    }
    tasks.discard(None)
    leans = any(MODEL_TYPES[m.type].leans_to_regression for m in models if m.type in MODEL_TYPES)
    scored = find_metric(metrics[0]).task if metrics else None
    return TaskHint(tasks.pop() if len(tasks) == 1 else None, leans, scored)


def _task_of(estimator: Any) -> Task | None:
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    with suppress(AttributeError):  # a mixin without its base class
        if is_classifier(estimator):
            return "classification"
        if is_regressor(estimator):
            return "regression"
    return None


def _task_of_type(kind: str) -> Task | None:
    if model := MODEL_TYPES.get(kind):
        if model.classifier and model.regressor:
            return None
        return "classification" if model.classifier else "regression"
    if not kind:
        return None
    bases = {base.__name__ for base in load_class(kind, "an estimator").__mro__}
    if bases & {"ClassifierMixin", "CatBoostClassifier"}:
        return "classification"
    return "regression" if bases & {"RegressorMixin", "CatBoostRegressor"} else None


def scores_as_usual(options: ModelOptions, own: Any) -> bool:
    """Whether its `score` method is known to give accuracy or R²."""
    if own is None and (options.predictions or options.type in MODEL_TYPES):
        return True
    while hasattr(own, "named_steps"):
        own = own.steps[-1][1]
    cls = load_class(options.type, "an estimator") if own is None else type(own)
    return getattr(cls, "score", None) in (ClassifierMixin.score, RegressorMixin.score)


def outside_learner(options: ModelOptions, table: Table) -> Learner:
    problems = Problems()
    with problems.gather("predictions"):
        made = read_predictions(options.predictions or "", table)
    problems.raise_any()
    _check_threshold(options, table, made.proba is not None)
    return Learner(
        name=options.name,
        recipe=recipe_of(options),
        outside=True,
        made_elsewhere=made,
        threshold=options.threshold,
    )


def make_learner(
    options: ModelOptions, own: Any, given: GivenData | None, table: Table, seed: int, headline: str
) -> Learner:
    """`own` is the estimator where the model is an object, and `given` the caller's own `X`."""
    problems, steps = Problems(), []
    for position, step in enumerate(options.steps):
        with problems.gather("steps", position):
            steps.append(estimators.build(step.type, step.params, table.task, seed, *_STEP_ROLES))
    params = _preset_params(options, table, headline) | options.params
    with problems.gather():
        first = _chain(options, steps, own, params, "params", table.task, seed)
    features = _listed_features(options, table, problems)
    problems.raise_any()
    readers = list(libraries.first_readers(first[0]))
    preprocess = options.preprocess
    if own is not None and "preprocess" not in options.model_fields_set:
        preprocess = not (options.file or given) and all(map(libraries.predicts, readers))
    given = None if own is None or preprocess or features else given
    if table.forecast and features is None:  # every model gets the lags of these
        features = table.features
    if features is None:
        usual = table.features or ((table.time,) if table.time else ())
        features = usual if preprocess else _raw_features(readers, table, given)
    if type(own).__module__ == "cvreport" and not given:  # a saved model knows its own labels
        given = GivenData(table.as_declared(features), np.arange(len(table)), features)
    kinds = {name: table.kinds[name] for name in features if name in table.kinds and preprocess}
    width = (
        encoded_width(table.frame, [n for n in features if n not in kinds])
        if preprocess
        else len(features)
    )
    width += sum(ENCODINGS[kind].width for kind in kinds.values())
    width += _LAGS_AND_CALENDAR if table.forecast else 0
    _check_fit_for_table(options, first[-1], table, width)
    grid, chains = _grid(options, seed), []
    for setting in grid:
        with problems.gather():
            chains.append(_chain(options, steps, own, params | setting, "tune", table.task, seed))
            if not given:
                _check_class_labels(chains[-1], table)
    problems.raise_any()
    resamples = any(hasattr(step, "fit_resample") for step in steps)
    weights = None if resamples or table.weights is None else parameters.weight_argument(first[-1])
    parts = [part for link in first for part in libraries.with_nested(link)]
    is_spelt_out = own is None and is_installed(type(first[-1]).__module__)
    is_plain = (
        preprocess
        and options.scale
        and not (table.forecast or kinds)
        and not (steps or options.tune or options.calibrate or options.log_target)
    )
    guess = options.type if options.type in FORECAST_RULES else ""
    if options.type == BASELINE and (options.is_baseline or not table.forecast):
        guess = first[-1].strategy
    is_direct = table.forecast and table.forecast.method == "direct" and not guess
    return Learner(
        name=options.name,
        features=features,
        encoded=encoded_by(kinds),
        takes_sparse=bool(kinds) and all(map(libraries.takes_sparse, parts)),
        preprocess=preprocess,
        scale=options.scale,
        settings=tuple(Setting(plain(s), setting_text(s)) for s in grid if options.tune),
        tune_folds=options.tune_folds,
        calibrate=options.calibrate,
        log_shift=float(table.y.min() == 0) if options.log_target else None,
        weighted=weights is not None,
        first_steps=tuple(type(each).__name__ for each in readers if not libraries.predicts(each)),
        parameters="" if is_spelt_out else parameters_text(first[-1]),
        guess=guess,
        does=_what_it_does(guess, table),
        fits_each=table.forecast.horizon if is_direct and table.forecast else 1,
        recipe=recipe_of(options, own),
        frozen=any(type(part).__name__ == "FrozenEstimator" for part in parts),
        chains=tuple(chains),
        sharing_sets=sharing_sets(chains, grid),
        preset=options.type if options.type in MODEL_TYPES else "",
        threshold=options.threshold,
        width=width,
        weight_argument=weights,
        has_shortcut=is_plain and understands(options.type, options.params),
        chooses_solver=options.type == "logistic" and "solver" not in options.params | options.tune,
        cache_tag=options.cache_tag,
        given=given,
    )


def _what_it_does(guess: str, table: Table) -> str:
    if not table.forecast or guess not in FORECAST_RULES:
        return "guessing"
    if guess == "seasonal_naive" and (season := table.forecast.season) > 1:
        return f"repeating the last {table.forecast.frequency.words(season)}"
    return "repeating the last value"


def _grid(options: ModelOptions, seed: int) -> list[dict[str, Any]]:
    """The settings that tuning chooses between. Without `tune` there is one, which is empty."""
    combinations = math.prod(map(len, options.tune.values()))
    if combinations > limits.COMBINATIONS:
        raise refusal(f"this has over {limits.COMBINATIONS:,} combinations. List fewer.", "tune")
    if min(combinations, options.tune_samples or combinations) > limits.REFITS // 10:
        message = f"{combinations:,} combinations are too many. Set `tune_samples: 30`."
        raise refusal(message, "tune")
    if options.tune_samples and options.tune_samples < combinations:
        return list(ParameterSampler(options.tune, options.tune_samples, random_state=seed))
    return list(ParameterGrid(options.tune))


def _chain(
    options: ModelOptions,
    steps: list[Any],
    own: Any,
    params: dict[str, Any],
    key: str,
    task: Task,
    seed: int,
) -> tuple[Any, ...]:
    """The steps and the estimator, with parameters that stand under the spec's `key`."""
    later = {name: value for name, value in params.items() if own is not None or "__" in name}
    if own is None:
        try:
            first = {name: value for name, value in params.items() if name not in later}
            own = estimators.build(options.type, first, task, seed, "an estimator")
        except Refused as refused:
            moved = (
                replace(p, key=(key, *p.key[1:])) if "params" in p.key else p
                for p in refused.problems
            )
            raise Refused(*moved) from None
    chain, problems = copy.deepcopy([*steps, own]), Problems()
    for name, value in later.items():
        with problems.gather(key, name):
            estimators.set_parameter(chain, name, estimators.resolve(name, value, task, seed))
    problems.raise_any()
    return tuple(chain)


def _listed_features(
    options: ModelOptions, table: Table, problems: Problems
) -> tuple[str, ...] | None:
    if options.type in (BASELINE, *FORECAST_RULES):
        return ()
    if options.features is None:
        return None
    found, columns = [], list(table.frame)
    for position, name in enumerate(options.features):
        with problems.gather("features", position):
            found.append(name if name in table.frame else existing_column(name, columns))
            if found[-1] not in table.features:  # a forecast may know its series
                refuse_role_as_feature(found[-1], table.roles)
            refuse_reserved(found[-1], table.provenance.reserved)
    return tuple(dict.fromkeys(found))


def _raw_features(readers: list[Any], table: Table, given: GivenData | None) -> tuple[str, ...]:
    """The usable columns, less those that a pipeline is seen to drop."""
    usual = (*table.features, *table.provenance.free_text)
    with_ids = dict.fromkeys(usual + table.provenance.identifiers)
    if given is None:  # it gets only these, so a column dropped by name or by place must stay
        named = libraries.columns_read(readers)
        return usual if named is None else tuple(name for name in with_ids if name in named)
    titles = given.titles
    columns = pd.Index(list(getattr(given.data, "columns", titles)))
    places = libraries.places_read(readers, columns) if titles else None
    dropped = set() if places is None else set(titles) - {titles[place] for place in places}
    return tuple(name for name in with_ids if name not in dropped)


def _preset_params(options: ModelOptions, table: Table, headline: str) -> dict[str, Any]:
    if options.type == BASELINE and headline in ("mae", "median_ae", "rmsle") and not table.classes:
        return {"strategy": "median"}
    if options.type != "logistic":
        return {}
    tried = {key: [value] for key, value in options.params.items()} | options.tune
    if any(tried.get("l1_ratio", [])) or any(
        p in ("l1", "elasticnet") for p in tried.get("penalty", [])
    ):
        return {"solver": "saga", "max_iter": 5000}
    return {"solver": "newton-cholesky", "tol": 1e-8}


def _check_threshold(options: ModelOptions, table: Table, has_probabilities: bool) -> None:
    if options.threshold is not None and table.positive is None:
        raise refusal("`threshold` needs a target with two classes. Remove it.", "threshold")
    if options.threshold is not None and not has_probabilities:
        raise refusal(
            f"`threshold` needs probabilities, and {code(options.name)} gives none. "
            "Remove it, or add `calibrate: sigmoid`.",
            "threshold",
        )


def _check_fit_for_table(options: ModelOptions, estimator: Any, table: Table, width: int) -> None:
    if _task_of(estimator) not in (None, table.task):
        message = f"{code(options.name)} cannot do {table.task}. Change it, or set `dataset.task`."
        raise refusal(message, "type")
    is_default_stack = getattr(estimator, "final_estimator", "") is None
    has_proba = is_default_stack or hasattr(estimator, "predict_proba")
    _check_threshold(options, table, has_proba or bool(options.calibrate))
    if options.calibrate and not table.classes:
        raise refusal("`calibrate` is for classification. Remove it.", "calibrate")
    if options.calibrate and not (has_proba or hasattr(estimator, "decision_function")):
        message = f"{code(options.name)} gives only labels, so there is nothing to calibrate."
        raise refusal(f"{message} Remove it.", "calibrate")
    if options.log_target and (table.classes or table.y.min() < 0):
        raise refusal("`log_target` needs a numeric target of 0 or more. Remove it.", "log_target")
    if len(table) * width > limits.ENCODED_CELLS:
        raise refusal(
            f"{len(table):,} rows of {width:,} encoded columns are too many to hold (the limit is "
            f"{limits.ENCODED_CELLS:,} cells). "
            "Exclude text columns with many values, or sample rows."
        )


def _check_class_labels(chain: Sequence[Any], table: Table) -> None:
    for link in chain if table.classes else ():
        for name, label in parameters.unknown_labels(link, table):
            hint = suggestion(str(label), table.classes)
            raise refusal(f"{code(name)} names no class {code(label)}. {hint}", "params", name)
