"""The settings of a model that tuning chooses between. Without `tune` there is one."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.model_selection import ParameterGrid, ParameterSampler

from cvreport import limits
from cvreport.errors import Problems, Refused, refusal
from cvreport.fitting import estimators
from cvreport.fitting.options import ModelOptions
from cvreport.table.options import Task
from cvreport.words import code, suggestion


@dataclass(frozen=True)
class Candidate:
    """One setting of a model: its unfitted steps, with the estimator last."""

    settings: Mapping[str, Any]  # as the spec's `tune` words them
    chain: tuple[Any, ...]


def candidates_of(
    options: ModelOptions, params: dict[str, Any], chain: list[Any], task: Task, seed: int
) -> tuple[Candidate, ...]:
    combinations = math.prod(map(len, options.tune.values()))
    if combinations > limits.COMBINATIONS:
        raise refusal(f"this has over {limits.COMBINATIONS:,} combinations. List fewer.", "tune")
    if min(combinations, options.tune_samples or combinations) > limits.REFITS // 10:
        raise refusal(
            f"{combinations:,} combinations are too many. Set `tune_samples: 30`.", "tune"
        )
    grid = ParameterGrid(options.tune)
    if options.tune_samples and options.tune_samples < combinations:
        grid = ParameterSampler(options.tune, options.tune_samples, random_state=seed)
    problems, candidates = Problems(), []
    for settings in grid:
        tuned = copy.deepcopy(chain) if settings else chain
        if own := {key: value for key, value in settings.items() if "__" not in key}:
            try:
                tuned[-1] = estimators.build(options.type, params | own, task, seed, "an estimator")
            except Refused as refused:
                problems.found += [replace(p, key=("tune", *p.key[1:])) for p in refused.problems]
        for key in settings.keys() - own.keys():
            with problems.gather("tune", key):
                _set(tuned, key, estimators.resolve(key, settings[key], task, seed))
        candidates.append(Candidate(settings, tuple(tuned)))
    problems.raise_any()
    return tuple(candidates)


def _set(chain: list[Any], key: str, value: Any) -> None:
    owners = {
        (name if part is chain[-1] else f"{type(part).__name__.lower()}__{name}"): (part, name)
        for part in chain
        for name in (part.get_params() if hasattr(part, "get_params") else ())
    }
    if key not in owners:
        raise refusal(f"no parameter {code(key)} to tune. {suggestion(key, owners)}")
    part, name = owners[key]
    wants_tuple = isinstance(value, list) and isinstance(part.get_params()[name], tuple)
    part.set_params(**{name: tuple(value) if wants_tuple else value})
    estimators.check_values(part)
