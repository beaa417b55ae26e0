"""The last step after validation: one model, trained on all rows and saved."""

import functools
import json
import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cvreport.analyses.decision_outcome import asked_of, class_acted_on, outcome_of
from cvreport.analyses.horizons import step_rule_of
from cvreport.analyses.ranges import rule_of
from cvreport.data.identifiers import is_identifier
from cvreport.data.options import LAYOUT_KEYS
from cvreport.data.table import Table
from cvreport.errors import Problem, Refused, refusal
from cvreport.fitting.dispatch import LONG_SECONDS
from cvreport.fitting.forecasting.backtest import history_of, reach_of
from cvreport.fitting.runner import FoldRunner
from cvreport.imports import described
from cvreport.report.folder import refusing_on_failure
from cvreport.shipping.files import is_saved_model
from cvreport.shipping.forecaster import trained_forecaster
from cvreport.shipping.model import trained_model
from cvreport.spec.plan import Plan
from cvreport.splits.resampling import Resampling
from cvreport.stats.scores import Scores
from cvreport.verdict.against import data_hash
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.gates import Gate, judge_gates
from cvreport.verdict.quote import Verdict, decide
from cvreport.words import code, suggestion
from cvreport.workers import Died, Pool, cores


def check_request(plan: Plan, model: str | None, out: Path | None = None) -> None:
    known = [learner.name for learner in plan.learners]
    if model is not None and model not in known:
        raise refusal(f"the spec has no model {code(model)}. {suggestion(model, known)}")
    if out is None:
        return
    with refusing_on_failure(out):
        if out.exists() and not is_saved_model(out):
            message = "this is not a model that cvreport saved. Choose another --out."
            raise Refused(Problem(message, where=str(out)))


def final_verdict(
    plan: Plan, assessment: Assessment, model: str | None, or_else: str
) -> tuple[Verdict, list[Gate]]:
    """The named model's own quote and gates. Refuses if it has no score to quote."""
    spec, scores = plan.source.spec, assessment.scores
    verdict = decide(scores, assessment.findings, spec.new_rows, model)
    if not verdict.quotable or verdict.model is None:
        raise refusal(f"no score can be quoted, so {or_else}. {verdict.reason}")
    if scores.of(verdict.model).info.outside:
        raise refusal(
            f"{code(verdict.model)} is only a column of predictions, and cannot be trained here. "
            "Choose another with --model."
        )
    return verdict, judge_gates(spec.gates, scores, verdict)


def layout_of(plan: Plan) -> dict[str, Any]:
    """The keys that a later file is likely to share. Its sheet may well have another name."""
    keys = plan.source.spec.dataset.model_dump(include={*LAYOUT_KEYS} - {"sheet"})
    plain: dict[str, Any] = json.loads(json.dumps(keys))
    return plain | {"target": plan.design.table.target}


def _id_of(table: Table) -> str | None:
    """A list of predictions is of little use without it, so one that is plain need not be named."""
    used = {*table.roles, *table.features}
    spare = (name for name in table.frame if name not in used)
    return table.id or next((n for n in spare if is_identifier(n, table.frame[n])), None)


def _rules(plan: Plan, scores: Scores, name: str) -> dict[str, Any]:
    """How to read a later file, and what held-out predictions say about using the model."""
    table = scores.table
    rules: dict[str, Any] = {
        "layout": layout_of(plan),
        "id": _id_of(table),
        "data": data_hash(table),
    }
    if table.forecast:
        splits, rule = scores.quoted.splits, step_rule_of(scores, name)
        window = (
            None
            if scores.quoted.kind == "expanding"
            else history_of(table, splits.train(len(splits) - 1))
        )
        return rules | {
            "range": rule and dict(vars(rule)),
            "window": window and window.until - window.since + 1,
        }
    if asked := asked_of(scores):
        if not (outcome := outcome_of(scores, name)):
            raise refusal(
                f"the decision of {code(name)} could not be judged, so nothing was saved."
            )
        label = class_acted_on(asked, scores.table)
        rules["decision"] = {
            "class": label,
            "threshold": outcome.threshold(asked),
            "capacity": asked.capacity,
        }
    if found := rule_of(scores, name):
        rules["range"] = dict(vars(found))
    return rules


def _train(
    runner: FoldRunner, quoted: Resampling, rules: dict[str, Any], position: int
) -> bytes | str:
    table, rows = runner.table, np.arange(len(runner.table))
    try:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(runner.threads):
            if table.forecast:
                made, chosen, _ = runner.train_forecaster(
                    position, history_of(table, rows), reach_of(table, quoted.splits)
                )
                return pickle.dumps(trained_forecaster(made, chosen, table, rules))
            fitted, chosen, _ = runner.train(position, rows, quoted.nesting)
        return pickle.dumps(trained_model(runner.learners[position], chosen, fitted, table, rules))
    except (Exception, SystemExit) as error:
        return described(error)


def final_model(plan: Plan, scores: Scores, name: str, jobs: int | None) -> bytes:
    """Trained on all rows, and pickled."""
    position = [learner.name for learner in plan.learners].index(name)
    # On a busy machine, threads that wait for each other make a short fit far slower.
    is_long = plan.learners[position].rough_seconds(len(scores.table)) > LONG_SECONDS
    threads = (jobs or cores()) if is_long else 1
    runner = FoldRunner(scores.table, plan.learners, scores.metrics[0], scores.seed, threads)
    train = functools.partial(_train, runner, scores.quoted, _rules(plan, scores, name))
    packed: bytes | Died | str
    if plan.learners[position].is_trusted:
        packed = train(position)
    else:  # other people's code may end its process, even with exit code 0
        with Pool(1, train) as pool:
            [(_, packed)] = pool.run([position])
    if not isinstance(packed, bytes):
        reason = packed.reason if isinstance(packed, Died) else packed
        raise refusal(f"{code(name)} could not be trained and saved: {reason}")
    return packed
