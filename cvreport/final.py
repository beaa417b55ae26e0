"""The last step after validation: one model, trained on all rows and saved."""

import functools
import uuid
import warnings
from pathlib import Path

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from cvreport.errors import Problem, Refused, refusal
from cvreport.findings.gates import Gate, judge_gates
from cvreport.findings.judgement import Judgement
from cvreport.findings.verdict import Verdict, decide
from cvreport.fitting.predictor import Packed, Predictor
from cvreport.imports import described, portable
from cvreport.plan.plan import Plan
from cvreport.report.folder import refusing_on_failure
from cvreport.words import code, suggestion
from cvreport.workers import Died, Pool, cores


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


def final_verdict(judgement: Judgement, model: str | None) -> tuple[Verdict, list[Gate]]:
    """The named model's own quote and gates. Refuses if it has no score to quote."""
    verdict = decide(judgement.study, judgement.findings, model)
    if not verdict.quotable:
        raise refusal(f"no score can be quoted, so nothing was trained. {verdict.reason}")
    return verdict, judge_gates(judgement.study, verdict)


def _train(plan: Plan, threads: int, position: int) -> bytes | str:
    workshop, rows = plan.workshop(), np.arange(len(plan.table))
    workshop.threads = threads
    try:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(threads):
            fitted, _, _ = workshop.train(position, rows, plan.quoted.nesting)
        return portable(Predictor.of(fitted, plan.table))
    except (Exception, SystemExit) as error:
        return described(error)


def save_final_model(plan: Plan, name: str, out: Path, jobs: int | None) -> None:
    position = [recipe.name for recipe in plan.recipes].index(name)
    train = functools.partial(_train, plan, jobs or cores())
    packed: bytes | Died | str
    if plan.recipes[position].is_preset:
        packed = train(position)
    else:  # other people's code may end its process, even with exit code 0
        with Pool(1, train) as pool:
            [(_, packed)] = pool.run([position])
    if not isinstance(packed, bytes):
        reason = packed.reason if isinstance(packed, Died) else packed
        raise refusal(f"{code(name)} could not be trained and saved: {reason}")
    draft = out.with_name(f".{uuid.uuid4().hex}.part")
    with refusing_on_failure(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            joblib.dump(Packed(packed), draft)
            draft.replace(out)
        finally:
            draft.unlink(missing_ok=True)
