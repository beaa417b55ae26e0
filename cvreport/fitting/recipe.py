"""A model of the spec, checked against the table and ready to be fitted on any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import is_classifier, is_regressor

from cvreport import limits
from cvreport.errors import Problems, Refused, refusal
from cvreport.fitting import estimators
from cvreport.fitting.candidates import Candidate, candidates_of
from cvreport.fitting.encoding import encoded_width
from cvreport.fitting.libraries import with_nested
from cvreport.fitting.models import BASELINE, MODEL_TYPES, OTHER_COST
from cvreport.fitting.options import ModelOptions
from cvreport.imports import Role, load_class
from cvreport.metrics.catalog import find_metric
from cvreport.table.columns import ROLES, existing_column, refuse_role_as_feature
from cvreport.table.options import Task
from cvreport.table.roles import refuse_fold_column
from cvreport.table.table import Table
from cvreport.table.target import TaskHint, find_class
from cvreport.words import code, suggestion


@dataclass(frozen=True)
class Recipe:
    options: ModelOptions
    features: tuple[str, ...]
    width: int  # columns after encoding
    candidates: tuple[Candidate, ...]
    weight_argument: str | None

    @property
    def name(self) -> str:
        return self.options.name

    @property
    def estimator(self) -> Any:
        return self.candidates[0].chain[-1]

    @property
    def is_baseline(self) -> bool:
        return self.options.is_baseline

    @property
    def is_preset(self) -> bool:
        return self.options.type in MODEL_TYPES and not self.options.steps

    @property
    def fits_each_split(self) -> int:
        return 1 + bool(self.options.tune) * len(self.candidates) * self.options.tune_folds

    def rough_seconds(self, rows: float) -> float:
        kind = MODEL_TYPES.get(self.options.type)
        cost = kind.cost if kind else OTHER_COST
        return self.fits_each_split * (0.001 + cost * (rows * self.width / 1e6 + 0.03))


def task_hint(models: Sequence[ModelOptions], metrics: Sequence[str] = ()) -> TaskHint:
    tasks = {task for model in models if (task := _only_task(model.type))}
    leans = any(MODEL_TYPES[m.type].leans_to_regression for m in models if m.type in MODEL_TYPES)
    scored = find_metric(metrics[0]).task if metrics else None
    return TaskHint(tasks.pop() if len(tasks) == 1 else None, leans, scored)


def _only_task(kind: str) -> Task | None:
    if model := MODEL_TYPES.get(kind):
        if model.classifier and model.regressor:
            return None
        return "classification" if model.classifier else "regression"
    try:
        bases = {base.__name__ for base in load_class(kind, "an estimator").__mro__}
    except Refused:
        return None  # reported when its recipe is made
    if bases & {"ClassifierMixin", "CatBoostClassifier"}:
        return "classification"
    return "regression" if bases & {"RegressorMixin", "CatBoostRegressor"} else None


def make_recipe(options: ModelOptions, table: Table, seed: int, headline: str) -> Recipe:
    problems, chain = Problems(), []
    features = _features(options, table, problems)
    width = encoded_width(table.frame, features) if options.preprocess else len(features)
    for position, step in enumerate(options.steps):
        with problems.gather("steps", position):
            roles: tuple[Role, ...] = ("a transformer", "a sampler")
            chain.append(estimators.build(step.type, step.params, table.task, seed, *roles))
    with problems.gather():
        params = _preset_params(options, table, headline) | options.params
        chain.append(estimators.build(options.type, params, table.task, seed, "an estimator"))
    problems.raise_any()
    _check_fit_for_table(options, chain[-1], table, width)
    candidates = candidates_of(options, params, chain, table.task, seed)
    for candidate in candidates:
        _check_class_labels(candidate.chain, table)
    resamples = any(hasattr(step, "fit_resample") for step in chain)
    weights = None if resamples or table.weights is None else estimators.weight_argument(chain[-1])
    return Recipe(options, features, width, candidates, weights)


def _features(options: ModelOptions, table: Table, problems: Problems) -> tuple[str, ...]:
    if options.type == BASELINE:
        return ()
    if options.features is None:
        return table.features + (() if options.preprocess else table.free_text)
    found = []
    for position, name in enumerate(options.features):
        with problems.gather("features", position):
            found.append(existing_column(name, list(table.frame)))
            refuse_role_as_feature(found[-1], {role: getattr(table, role) for role in ROLES})
            refuse_fold_column(found[-1], table.fold_columns)
    return tuple(dict.fromkeys(found))


def _preset_params(options: ModelOptions, table: Table, headline: str) -> dict[str, Any]:
    if options.type == BASELINE and headline == "mae" and not table.classes:
        return {"strategy": "median"}
    if options.type != "logistic":
        return {}
    tried = {key: [value] for key, value in options.params.items()} | options.tune
    if any(tried.get("l1_ratio", [])) or any(
        p in ("l1", "elasticnet") for p in tried.get("penalty", [])
    ):
        return {"solver": "saga", "max_iter": 5000}
    return {"solver": "newton-cholesky", "tol": 1e-8}


def _check_fit_for_table(options: ModelOptions, estimator: Any, table: Table, width: int) -> None:
    is_wrong = is_regressor if table.classes else is_classifier
    if hasattr(estimator, "__sklearn_tags__") and is_wrong(estimator):
        raise refusal(
            f"{code(options.type)} cannot do {table.task}. Change it, or set `dataset.task`.",
            "type",
        )
    if options.threshold is not None and table.positive is None:
        raise refusal("`threshold` needs a target with two classes. Remove it.", "threshold")
    if options.threshold is not None and not hasattr(estimator, "predict_proba"):
        raise refusal(
            f"`threshold` needs probabilities, and {code(options.type)} gives none. "
            "Wrap it in `sklearn.calibration.CalibratedClassifierCV`.",
            "threshold",
        )
    if len(table) * width > limits.ENCODED_CELLS:
        raise refusal(
            f"{len(table):,} rows of {width:,} encoded columns are too many to hold (the limit is "
            f"{limits.ENCODED_CELLS:,} cells). Exclude text columns with many values, or sample "
            "rows."
        )


def _check_class_labels(chain: Sequence[Any], table: Table) -> None:
    for part in (nested for link in chain for nested in with_nested(link) if table.classes):
        single = estimators.settings_of(part, "pos_label", "constant")
        named = estimators.keyed_by_class(part) | {name: [each] for name, each in single.items()}
        for name, labels in named.items():
            for label in labels:
                if find_class(label, table.classes) is None:
                    hint = suggestion(str(label), table.classes)
                    raise refusal(
                        f"{code(name)} names no class {code(label)}. {hint}", "params", name
                    )
