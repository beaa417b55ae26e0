"""A few long searches cut into parts, so that every worker has one."""

from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

import numpy as np

from cvreport.fitting.dispatch import Runtime, run_jobs
from cvreport.fitting.runner import Answer, FoldRunner, Job, Part
from cvreport.fitting.tuning import best_of
from cvreport.workers import Died, cores

_JOBS_EACH = 6  # for each worker, so that none is long idle at the end
_CLUSTER = 32  # workers assumed on a cluster, where the real number may change
_WORTH_CUTTING = 0.1  # rough seconds


def _parts(runner: FoldRunner, job: Job, most: int) -> list[Part]:
    learner = runner.learners[job.learner]
    pieces = min(len(learner.sharing_sets), -(-most // learner.tune_folds))
    return [
        Part(index, learner.sharing_sets[first::pieces])
        for index in range(learner.tune_folds)
        for first in range(pieces)
    ]


def run_searching(
    runner: FoldRunner, jobs: list[Job], seconds: list[float], runtime: Runtime, cached: int
) -> Generator[tuple[int, Answer | Died], None, None]:
    """As `run_jobs`. If any part goes wrong, its job does the whole search, and shows why."""
    workers = _CLUSTER if runtime.scheduler else runtime.jobs or cores()
    tuned = [at for at, job in enumerate(jobs) if runner.learners[job.learner].settings]
    if workers == 1 or runner.table.forecast or len(tuned) >= _JOBS_EACH * workers:
        tuned = []
    parts: list[Job] = []
    owners, costs, seconds = list[int](), list[float](), list(seconds)
    for at in (at for at in tuned if seconds[at] > _WORTH_CUTTING):
        own = _parts(runner, jobs[at], -(-_JOBS_EACH * workers // len(tuned)))
        refit = seconds[at] / runner.learners[jobs[at].learner].fits_each_split
        parts += [replace(jobs[at], part=part) for part in own]
        owners += [at] * len(own)
        costs += [(seconds[at] - refit) / len(own)] * len(own)
        seconds[at] = refit
    # A job waits until its parts are done, and then gets their choice.
    every, waiting = [*parts, *jobs], {len(parts) + at for at in owners}
    found: dict[int, dict[int, Answer | Died]] = defaultdict(dict)
    with closing(run_jobs(runner, every, [*costs, *seconds], runtime, cached, waiting)) as answers:
        for position, answer in answers:
            if (at := position - len(parts)) >= 0:
                for part in found[at].values():
                    if isinstance(answer, Answer) and isinstance(part, Answer):
                        answer.held_out.warnings.update(part.held_out.warnings)
                        answer = replace(answer, seconds=answer.seconds + part.seconds)
                yield at, answer
                continue
            found[at := owners[position]][position] = answer
            if len(found[at]) == owners.count(at):
                every[len(parts) + at] = replace(jobs[at], choice=_choice(runner, parts, found[at]))
                waiting.remove(len(parts) + at)


def _choice(
    runner: FoldRunner, parts: list[Job], answers: dict[int, Answer | Died]
) -> tuple[int, float] | None:
    by_split = defaultdict(list)
    for position, answer in sorted(answers.items()):
        if isinstance(answer, Died) or answer.scores is None or not (part := parts[position].part):
            return None
        by_split[part.inner_split].append(answer.scores)
    return best_of([np.fmax.reduce(each) for each in by_split.values()], runner.tuning_metric)
