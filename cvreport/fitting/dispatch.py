"""Where jobs run: in this process, in workers, or on a Dask cluster."""

import multiprocessing
import time
from collections import Counter
from collections.abc import Collection, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from cvreport.fitting.cluster import run_on_cluster
from cvreport.fitting.parcel import pack
from cvreport.fitting.progress import Listener, Tracker
from cvreport.fitting.runner import Answer, FoldRunner, Job
from cvreport.imports import described
from cvreport.processes import starts_quickly
from cvreport.workers import Died, Pool, cores

_FORK_SECONDS, _SPAWN_SECONDS = 0.25, 3.0  # of work, below which workers do not pay
_UNDERRATED = 2  # start-ups' worth of work left, at which workers take over
LONG_SECONDS = 5.0
_PRELOAD = (__name__, "sklearn.ensemble", "sklearn.linear_model")
_GIVEN_UP = Died("it killed two workers, so it was given up")


@dataclass(frozen=True)
class Runtime:
    """How to run. None of it changes a result."""

    jobs: int | None = None
    cache: bool = True
    scheduler: str | None = None
    listener: Listener = field(default_factory=Listener)


def run_jobs(
    runner: FoldRunner,
    jobs: list[Job],
    seconds: list[float],
    runtime: Runtime,
    cached: int,
    held: Collection[int] = (),
) -> Generator[tuple[int, Answer | Died], None, None]:
    """Each job's position and answer as it ends. `seconds` are the jobs' rough costs.

    A position in `held` is not started until the caller takes it out, in answer to earlier jobs.
    """
    kinds = [(runner.learners[job.learner].name, job.exact) for job in jobs]
    tracker = Tracker(runtime.listener, kinds, seconds)
    settled: set[int] = set()
    deaths: Counter[int] = Counter()
    answers = _run(runner, jobs, seconds, runtime, settled, held, tracker)
    with tracker.running(cached), closing(answers):
        for position, answer in answers:
            ended, model = {position: answer}, jobs[position].learner
            if isinstance(answer, Died):
                deaths[model] += answer.workers
                if deaths[model] >= 2:
                    ended = {at: _GIVEN_UP for at, job in enumerate(jobs) if job.learner == model}
            for at, outcome in ended.items():
                if at not in settled:
                    settled.add(at)
                    yield at, outcome
                    tracker.finished(at, 0 if isinstance(outcome, Died) else outcome.seconds)


def _run(
    runner: FoldRunner,
    jobs: list[Job],
    seconds: list[float],
    runtime: Runtime,
    settled: Collection[int],
    held: Collection[int],
    tracker: Tracker,
) -> Generator[tuple[int, Answer | Died], None, None]:
    if not jobs:
        return
    notice = runtime.listener.notice
    if runtime.scheduler:
        yield from run_on_cluster(
            runtime.scheduler, runner, jobs, settled, held, tracker.tick, notice
        )
        return
    available = runtime.jobs or cores()
    is_one_long_fit = max(seconds) > max(LONG_SECONDS, 0.9 * sum(seconds))
    workers = 1 if is_one_long_fit else min(available, len(jobs))
    runner.threads = available if is_one_long_fit else 1
    # Other people's code gets a process of its own, which it may crash.
    is_trusted = all(runner.learners[job.learner].is_trusted for job in jobs)
    start_up = _FORK_SECONDS if starts_quickly() else _SPAWN_SECONDS
    is_small = is_trusted and (sum(seconds) if workers > 1 else max(seconds)) < start_up
    done = 0
    if is_small:  # but the costs are rough, so workers take over if the first jobs prove slow
        started = time.perf_counter()
        with tracker.ticking():
            while done < len(jobs):
                tracker.tick([done])
                yield done, runner(jobs[done])
                done += 1
                left = (time.perf_counter() - started) * sum(seconds[done:]) / sum(seconds[:done])
                if workers > 1 and left > _UNDERRATED * start_up:
                    break
    if done < len(jobs) and not multiprocessing.current_process().daemon:  # a daemon cannot fork
        with ExitStack() as stack:
            try:
                pool = stack.enter_context(Pool(workers, runner, pack=pack, preload=_PRELOAD))
                failure = pool.failure()
            except Exception as error:  # pickling runs the models' code, which may raise anything
                failure = described(error)
            if not failure:
                yield from pool.run(jobs, settled, tracker.tick, held)
                return
        notice(f"Workers cannot take the models ({failure}), so this process fits them in turn.")
    with tracker.ticking():
        for position in range(done, len(jobs)):
            tracker.tick([position])
            yield position, runner(jobs[position])
