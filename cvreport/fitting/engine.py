"""Every model on every split: as one flat list of jobs, each done once, wherever is quickest."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cvreport.arrays import Ints, digest
from cvreport.evaluation import Evaluation, Failure, HeldOut
from cvreport.fitting.cache import Cache
from cvreport.fitting.dispatch import Runtime, run_jobs
from cvreport.fitting.fingerprints import learner_digests
from cvreport.fitting.learner import Learner
from cvreport.fitting.memory import affordable_workers
from cvreport.fitting.runner import SHORTCUT_JOBS, Answer, FoldRunner, Job
from cvreport.fitting.shortcuts.shortcut import applies
from cvreport.metrics.metric import LabelledPrediction, with_threshold
from cvreport.splits.resampling import Nesting
from cvreport.splits.splits import Splits
from cvreport.words import code, displayed
from cvreport.workers import Died

_ALL_TRAIN_SCORES_UP_TO = 200
_SAMPLED_TRAIN_SCORES = 50


class FitCount(NamedTuple):
    total: int
    cached: int


def fit_all(
    design: Evaluation, learners: Sequence[Learner], extra: Mapping[str, Splits], runtime: Runtime
) -> tuple[Evaluation, FitCount]:
    """Fill in the predictions: under each resampling, and on the analyses' `extra` splits."""
    runner = FoldRunner(design.table, tuple(learners), design.metrics[0], design.seed)
    digests = learner_digests(runner) if runtime.cache else [None] * len(learners)
    jobs: dict[str, Job] = {}
    needs: dict[str, list[tuple[Ints, Job, list[tuple[Ints, HeldOut]]]]] = {}

    def request(
        position: int, splits: Splits, nesting: Nesting | None
    ) -> list[tuple[Ints, HeldOut]]:
        """A list that will hold the pieces. Equal jobs of any requests are done once."""
        pieces: list[tuple[Ints, HeldOut]] = []
        if (made := learners[position].made_elsewhere) is not None:
            return [(np.arange(len(splits)), HeldOut.of(splits, made.take(splits.test.rows)))]
        for indices, job in _jobs(runner, position, splits, nesting):
            key = digest(
                digests[position] or position, job.exact, job.nesting, *job.splits.arrays()
            )
            wanted = job.predict_training | jobs.get(key, job).predict_training
            jobs[key] = replace(job, predict_training=wanted)
            needs.setdefault(key, []).append((indices, job, pieces))
        return pieces

    usual = {
        (learner.name, each.name): (each.splits, request(position, each.splits, each.nesting))
        for position, learner in enumerate(learners)
        for each in design.resamplings
    }
    fitted = {model.name for model in design.fitted_models}
    further = {
        (learner.name, key): (splits, request(position, splits, None))
        for position, learner in enumerate(learners)
        for key, splits in extra.items()
        if learner.name in fitted
    }
    cacheable = {key for key, job in jobs.items() if digests[job.learner]}
    cached = 0
    with closing(_answers(runner, jobs, cacheable, runtime)) as answers:
        for key, answer, was_cached in answers:
            cached += len(jobs[key].splits) if was_cached else 0
            for indices, job, pieces in needs[key]:
                pieces.append((indices, _scored(design, learners[job.learner], job, answer)))
    held_out, more = (
        {name: _joined(design, learners, name[0], *each) for name, each in requests.items()}
        for requests in (usual, further)
    )
    _log_failures(held_out)
    total = sum(len(job.splits) for job in jobs.values())
    return replace(design, held_out=held_out, extra=more), FitCount(total, cached)


def _jobs(
    runner: FoldRunner, position: int, splits: Splits, nesting: Nesting | None
) -> Iterator[tuple[Ints, Job]]:
    """Without a nesting these are extra splits, whose training rows nobody scores."""
    learner, scored = runner.learners[position], np.full(len(splits), nesting is not None)
    if len(splits) > _ALL_TRAIN_SCORES_UP_TO:
        order = np.random.default_rng(runner.seed).permutation(len(splits))
        scored[order[_SAMPLED_TRAIN_SCORES:]] = False
    exact, inner = applies(learner, runner.table, splits), nesting if learner.settings else None
    for indices in np.array_split(np.arange(len(splits)), SHORTCUT_JOBS if exact else len(splits)):
        yield (
            indices,
            Job(position, splits.take(indices), scored[indices], exact, inner or Nesting()),
        )


def _scored(design: Evaluation, learner: Learner, job: Job, answer: Answer) -> HeldOut:
    """Training predictions are scored as they arrive, since together they may not fit in memory."""
    table, scores = design.table, {}
    for index in answer.on_training.keys() & set(np.flatnonzero(job.predict_training).tolist()):
        predicted = with_threshold(answer.on_training[index], learner.threshold, table.positive)
        labelled = LabelledPrediction.of(table, job.splits.train(index), predicted)
        scores[index] = np.array([metric.pooled(labelled) for metric in design.metrics])
    return replace(answer.held_out, splits=job.splits, train_scores=scores)


def _joined(
    design: Evaluation,
    learners: Sequence[Learner],
    name: str,
    splits: Splits,
    pieces: list[tuple[Ints, HeldOut]],
) -> HeldOut:
    whole = HeldOut.joined(splits, sorted(pieces, key=lambda piece: piece[0][0]))
    threshold = next(learner.threshold for learner in learners if learner.name == name)
    return replace(
        whole, predicted=with_threshold(whole.predicted, threshold, design.table.positive)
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
    with closing(run_jobs(runner, pending, seconds, runtime, len(jobs) - len(keys))) as answers:
        for position, answer in answers:
            if isinstance(answer, Died):
                answer = Answer(HeldOut.of(pending[position].splits, Failure(answer.reason)))
            if keys[position] in cacheable and not answer.held_out.errors:
                cache.put(keys[position], answer)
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
