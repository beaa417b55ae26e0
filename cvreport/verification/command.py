"""`verify`: the final model of a spec, on a later table."""

import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from cvreport.analyses.segments import named_columns
from cvreport.api import carry_out
from cvreport.blocks.blocks import Report
from cvreport.errors import refusal
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.display import listener_for_python
from cvreport.report.compose import compose
from cvreport.report.junit import Case
from cvreport.report.text import as_text
from cvreport.result import Result
from cvreport.shipping.files import load_model
from cvreport.shipping.final import check_request, final_model, final_verdict, layout_of
from cvreport.shipping.forecaster import Forecaster
from cvreport.shipping.model import Model, reading_rules
from cvreport.spec.loader import SpecInput, load_spec
from cvreport.spec.plan import Plan, planned
from cvreport.spec.text import parameters_text
from cvreport.verdict.against import data_hash
from cvreport.verdict.verification import Verification
from cvreport.verification.forecasts import judge_forecaster
from cvreport.verification.judging import judge
from cvreport.verification.later import read_rows
from cvreport.verification.report import answers, broken, junit_cases, verification_report
from cvreport.words import code


@dataclass(frozen=True, repr=False)
class Verified(Result):
    """The result of `verify`. `to_dict()["verify"]` has its figures, and the rest the promise's."""

    verification: Verification

    @property
    def ok(self) -> bool:
        """Whether the score is no worse than promised and no input is broken: exit code 0."""
        return self.verification.held is not False and not broken(self.verification)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"verify": self.verification.model_dump(mode="json")}

    @cached_property
    def report(self) -> Report:
        validation = compose(self.assessment, self.origin)
        return verification_report(self.assessment.scores, self.verification, validation)

    def _cases(self) -> list[Case]:
        return junit_cases(self.assessment.scores, self.verification)

    def __repr__(self) -> str:
        return as_text(answers(self.assessment.scores, self.verification)).strip()


def verify(
    spec: SpecInput,
    data: Any,
    *,
    train: Any = None,
    saved: str | os.PathLike[str] | Model | Forecaster | None = None,
    model: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Verified:
    """Score a spec's final model on a later table, as `cvreport verify` does, and say if it held.

    Parameters
    ----------
    spec : path or dict
        As for `run`. It is validated again, from the cache where it can be, to get the promise.
    data : path, or pandas or polars DataFrame
        The later table. Without the target's column, only its inputs are checked.
    train : pandas or polars DataFrame, optional
        The training table, in place of `dataset.path`.
    saved : path, Model or Forecaster, optional
        What `cvreport fit` saved. By default the model is trained on all training rows.
    model : str, optional
        The name of the model to train, by default the quoted one.
    jobs, cache
        As for `run`.

    Returns
    -------
    Result
        `ok` is false if the promise did not hold or an input is broken.

    Raises
    ------
    Refused
        If an input cannot be used, or the spec has no score to quote.
    """
    with planned(load_spec(spec), train) as plan:
        runtime = Runtime(jobs, cache, listener=listener_for_python())
        return verified(plan, data, saved, model, runtime)


def verified(
    plan: Plan,
    data: Any,
    saved: str | os.PathLike[str] | Model | Forecaster | None,
    name: str | None,
    runtime: Runtime,
    settings: Mapping[str, Any] = {},
) -> Verified:
    data = Path(data) if isinstance(data, str | os.PathLike) else data
    files = [data] if isinstance(data, Path) else []
    if saved is not None and not isinstance(saved, Model | Forecaster):
        files.append(Path(saved))
        saved = load_model(Path(saved))
    if saved is not None:
        name = _checked_name(plan, saved, name)
    check_request(plan, name)
    table, segments = plan.design.table, named_columns(plan.design)
    asked = (each for each in plan.learners if name in (None, each.name))
    own = {n: rule for each in asked for n, rule in reading_rules(each, table).items()}
    rules = saved.column_rules if saved else own
    # Before any fit, so that a bad file is told at once.
    rows = read_rows(data, table, rules, segments, layout_of(plan) | dict(settings))
    result = carry_out(plan, runtime, model=name)
    verdict, _ = final_verdict(plan, result.assessment, name, "there is no promise to verify")
    assert verdict.model
    scores = result.assessment.scores
    final = saved or pickle.loads(final_model(plan, scores, verdict.model, runtime.jobs))
    doubts = _doubts(plan, saved) if saved else []
    with threadpool_limits(1):  # many small predictions, which threads only slow
        if isinstance(final, Forecaster):
            found = judge_forecaster(result.assessment, final, final.read(data, settings), doubts)
        else:
            found = judge(result.assessment, final, rows, plan.source.spec.dataset, doubts)
    origin = replace(result.origin, files=(*result.origin.files, *files))
    return Verified(result.assessment, origin, found)


def _doubts(plan: Plan, saved: Model | Forecaster) -> list[str]:
    """Whether the promise is about this very model."""
    [own] = (each for each in plan.learners if each.name == saved.recipe["name"])
    doubts, trained_on = [], saved.recipe.get("data")
    if trained_on not in (None, data_hash(plan.design.table)):
        doubts.append(
            "The saved model was trained on other data than the spec's, so rows that it has seen "
            "may pass as new."
        )
    settings = parameters_text(pickle.loads(saved.recipe["chain"]))
    if trained_on and settings not in map(parameters_text, own.chains):
        doubts.append(
            "The saved model has other parameters than the spec's, which made the promise."
        )
    return doubts


def _checked_name(plan: Plan, saved: Model | Forecaster, asked: str | None) -> str:
    table, name = plan.design.table, str(saved.recipe["name"])
    if asked not in (None, name):
        raise refusal(
            f"the saved model is {code(name)}, and not {code(asked)}. Give only one of them."
        )
    own = next((each for each in plan.learners if each.name == name), None)
    theirs = tuple(saved.recipe["features"]), tuple(saved.recipe.get("classes", ()))
    forecast = saved.history.forecast if isinstance(saved, Forecaster) else None
    horizons = [each and each.horizon for each in (forecast, table.forecast)]
    if not own or (own.features, table.classes) != theirs or horizons[0] != horizons[1]:
        raise refusal(
            f"the spec has no model {code(name)} with the saved one's columns and task, so it "
            "made no promise about it. Give the spec that it was fitted from."
        )
    return name
