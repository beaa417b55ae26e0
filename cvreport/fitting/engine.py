"""Every model on every split: as one flat list of jobs, each done once, wherever is quickest."""

import logging
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cvreport.arrays import Floats, Ints, Mask, digest
from cvreport.evaluation import Evaluation, ExtraSplits, Failure, HeldOut
from cvreport.fitting.cache import Cache
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.fingerprints import learner_digests
from cvreport.fitting.learner import Learner
from cvreport.fitting.memory import affordable_workers
from cvreport.fitting.runner import SHORTCUT_JOBS, Answer, FoldRunner, Job
from cvreport.fitting.searches import run_searching
from cvreport.fitting.shortcuts.shortcut import applies
from cvreport.metrics.metric import LabelledPrediction, Prediction, with_threshold
from cvreport.splits.resampling import Nesting
from cvreport.splits.splits import Splits
from cvreport.words import code, displayed
from cvreport.workers import Died

_ALL_TRAIN_SCORES_UP_TO = 200
_SAMPLED_TRAIN_SCORES = 50


class FitCount(NamedTuple):
    total: int
    cached: int
    seconds: dict[str, float]  # by model


def fit_all(
    design: Evaluation,
    learners: Sequence[Learner],
    extra: Mapping[str, ExtraSplits],
    runtime: Runtime,
    only_extra: bool = False,
) -> tuple[Evaluation, FitCount]:
    """Fill in the predictions: under each resampling, and on the analyses' `extra` splits."""
    runner = FoldRunner(design.table, tuple(learners), design.metrics[0], design.seed)
    digests = learner_digests(runner) if runtime.cache else [None] * len(learners)
    jobs: dict[str, Job] = {}
    needs: dict[str, list[tuple[Ints, Job, list[tuple[Ints, HeldOut]]]]] = {}

    def request(wanted: Job) -> tuple[Splits, list[tuple[Ints, HeldOut]]]:
        """Its splits, and a list that their results will fill. Equal jobs are done once."""
        position, splits = wanted.learner, wanted.splits
        pieces: list[tuple[Ints, HeldOut]] = []
        if (made := learners[position].made_elsewhere) is not None:
            return splits, [
                (np.arange(len(splits)), HeldOut.of(splits, made.take(splits.test.rows)))
            ]
        for indices, job in _jobs(runner, wanted):
            key = digest(
                digests[position] or position, job.exact, job.nesting, *job.splits.arrays()
            )
            other = jobs.get(key, job)
            jobs[key] = replace(
                job,
                predict_training=job.predict_training | other.predict_training,
                shuffles=job.shuffles or other.shuffles,
            )
            needs.setdefault(key, []).append((indices, job, pieces))
        return splits, pieces

    usual = {
        (learner.name, each.name): request(
            Job(
                at, each.splits, _scored_on_training(each.splits, design.seed), nesting=each.nesting
            )
        )
        for at, learner in enumerate(learners)
        for each in (() if only_extra else design.resamplings)
    }
    fitted, nesting = {model.name for model in design.fitted_models}, design.quoted.nesting
    further = {
        (learner.name, key): request(
            Job(at, each.splits, np.zeros(len(each.splits), bool), False, nesting, each.shuffles)
        )
        for at, learner in enumerate(learners)
        for key, each in extra.items()
        if learner.name in fitted
    }
    cacheable = {key for key, job in jobs.items() if digests[job.learner]}
    cached, seconds = 0, defaultdict[str, float](float)
    with closing(_answers(runner, jobs, cacheable, runtime)) as answers:
        for key, answer, was_cached in answers:
            cached += len(jobs[key].splits) if was_cached else 0
            if not was_cached and (name := learners[jobs[key].learner].name) in fitted:
                seconds[name] += answer.seconds
            for indices, job, pieces in needs[key]:
                pieces.append((indices, _scored(design, learners[job.learner], job, answer)))
    held_out, more = (
        {name: _joined(design, learners, name[0], *each) for name, each in requests.items()}
        for requests in (usual, further)
    )
    _log_failures(held_out)
    total = sum(len(job.splits) for job in jobs.values())
    evaluation = replace(design, held_out=held_out, extra=more, requests=extra)
    return evaluation, FitCount(total, cached, seconds)


def _scored_on_training(splits: Splits, seed: int) -> Mask:
    scored = np.full(len(splits), True)
    if len(splits) > _ALL_TRAIN_SCORES_UP_TO and not splits.drawn:
        scored[np.random.default_rng(seed).permutation(len(splits))[_SAMPLED_TRAIN_SCORES:]] = False
    return scored


def _jobs(runner: FoldRunner, whole: Job) -> Iterator[tuple[Ints, Job]]:
    learner, splits = runner.learners[whole.learner], whole.splits
    exact = applies(learner, runner.table, splits)
    whole = replace(
        whole, exact=exact, nesting=whole.nesting if learner.splits_inside else Nesting()
    )
    for indices in np.array_split(np.arange(len(splits)), SHORTCUT_JOBS if exact else len(splits)):
        scored = whole.predict_training[indices]
        yield indices, replace(whole, splits=splits.take(indices), predict_training=scored)


def _scored(design: Evaluation, learner: Learner, job: Job, answer: Answer) -> HeldOut:
    """Training predictions are scored as they arrive, since together they may not fit in memory."""
    table, splits, scores, whole = design.table, job.splits, {}, {}

    def score(rows: Ints, predicted: Prediction) -> Floats:
        predicted = with_threshold(predicted, learner.threshold, table.positive)
        labelled = LabelledPrediction.of(table, rows, predicted)
        if table.forecast:
            labelled = labelled.take(np.flatnonzero(~np.isnan(predicted.value)))
        return np.array([metric.pooled(labelled) for metric in design.metrics])

    for index in answer.on_training.keys() & set(np.flatnonzero(job.predict_training).tolist()):
        rows, predicted = splits.train(index), answer.on_training[index]
        scores[index] = score(rows, predicted)
        if splits.drawn:
            once = np.flatnonzero(np.diff(rows, prepend=-1))
            missed = answer.held_out.predicted.take(splits.test.positions(np.array([index])))
            both = Prediction.joined([predicted.take(once), missed])
            whole[index] = score(np.append(rows[once], splits.test[index]), both)
    return replace(answer.held_out, splits=splits, train_scores=scores, whole_scores=whole)


def _joined(
    design: Evaluation,
    learners: Sequence[Learner],
    name: str,
    splits: Splits,
    pieces: list[tuple[Ints, HeldOut]],
) -> HeldOut:
    whole = HeldOut.joined(splits, sorted(pieces, key=lambda piece: piece[0][0]))
    threshold = next(learner.threshold for learner in learners if learner.name == name)
    positive = design.table.positive
    return replace(
        whole,
        predicted=with_threshold(whole.predicted, threshold, positive),
        shuffled={at: with_threshold(p, threshold, positive) for at, p in whole.shuffled.items()},
    )


def _answers(
    runner: FoldRunner, jobs: dict[str, Job], cacheable: set[str], runtime: Runtime
) -> Generator[tuple[str, Answer, bool], None, None]:
    """Each job's key and answer, and whether that came from the cache."""
    cache, costs = Cache(), {}
    for key, job in jobs.items():
        if key in cacheable and (found := cache.get(key, job)):
            yield key, found, True
        else:
            refit = runner.learners[job.learner].rough_seconds(float(job.splits.train_sizes.mean()))
            costs[key] = refit * (1 + (len(job.splits) - 1) / 100)
    keys = _in_working_order(jobs, costs)
    pending, seconds = [jobs[key] for key in keys], [costs[key] for key in keys]
    if pending and not runtime.scheduler:
        runtime = replace(runtime, jobs=affordable_workers(runner, pending, runtime.jobs))
    with closing(
        run_searching(runner, pending, seconds, runtime, len(jobs) - len(keys))
    ) as answers:
        for position, answer in answers:
            if isinstance(answer, Died):
                answer = Answer(HeldOut.of(pending[position].splits, Failure(answer.reason)))
            if keys[position] in cacheable and not answer.held_out.errors:
                cache.put(keys[position], pending[position], answer)
            yield keys[position], answer, False
    cache.trim()


def _in_working_order(jobs: dict[str, Job], costs: dict[str, float]) -> list[str]:
    """One job of each model first, to learn how long the run will take. Then the longest."""
    longest_first = sorted(costs, key=lambda key: -costs[key])
    first_of_model = {jobs[key].learner: key for key in reversed(longest_first)}
    return sorted(longest_first, key=lambda key: key != first_of_model[jobs[key].learner])


def _log_failures(held_out: Mapping[tuple[str, str], HeldOut]) -> None:
    """One example of each, with the text that the report leaves out."""
    examples = {
        (model, verb, failure): failure.text
        for (model, _), each in held_out.items()
        for verb, failures in (("failed", each.errors.values()), ("warned", each.warnings))
        for failure in failures
        if failure.text
    }
    for (model, verb, _), text in examples.items():
        logging.getLogger("cvreport").warning(displayed(f"{code(model)} {verb}: {text}"))
