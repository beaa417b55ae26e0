"""The last step after validation: one model, trained on all rows and saved."""

import uuid
import warnings
from pathlib import Path

import joblib
import numpy as np

from cvreport.errors import Problem, Refused, refusal
from cvreport.findings.judgement import Judgement
from cvreport.fitting.predictor import Packed, Predictor
from cvreport.imports import described
from cvreport.plan.plan import Plan
from cvreport.report.folder import refusing_on_failure
from cvreport.words import code, suggestion
from cvreport.workers import cores


def check_request(plan: Plan, model: str | None, out: Path) -> None:
    known = [recipe.name for recipe in plan.recipes]
    if model is not None and model not in known:
        raise refusal(f"the spec has no model {code(model)}. {suggestion(model, known)}")
    with refusing_on_failure(out):
        if out.exists():
            with out.open("rb") as file:
                if Predictor.__module__.encode() not in file.read(200):
                    message = "this is not a model that cvreport saved. Choose another --out."
                    raise Refused(Problem(message, where=str(out)))


def save_final_model(judgement: Judgement, model: str | None, out: Path) -> str:
    """Returns the name of the model that was saved."""
    study, verdict, plan = judgement.study, judgement.verdict, judgement.study.plan
    if not verdict.quotable:
        raise refusal(f"no score can be quoted, so nothing was trained. {verdict.reason}")
    name = model or verdict.model or ""
    if not (estimate := study.scores[name, plan.quoted.name][study.headline]).exists:
        raise refusal(f"{code(name)} has no score, so it was not trained: {estimate.reason}.")
    workshop = plan.workshop()
    workshop.threads = cores()
    rows = np.arange(len(plan.table))
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted, _, _ = workshop.train([r.name for r in plan.recipes].index(name), rows)
        packed = Packed(Predictor.of(fitted, plan.table))
    except Exception as error:
        raise refusal(f"{code(name)} could not be trained and saved: {described(error)}") from None
    draft = out.with_name(f".{uuid.uuid4().hex}.part")
    with refusing_on_failure(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            joblib.dump(packed, draft)
            draft.replace(out)
        finally:
            draft.unlink(missing_ok=True)
    return name
