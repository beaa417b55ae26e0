"""Where jobs run: in this process, in workers, or on a Dask cluster."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field

from cvreport.fitting.cluster import run_on_cluster
from cvreport.fitting.predictions import Predictions
from cvreport.fitting.progress import Listener, Tracker
from cvreport.fitting.workshop import Job, Workshop
from cvreport.workers import Died, Pool, can_fork, cores

_FORK_SECONDS, _SPAWN_SECONDS = 0.25, 3.0  # of work, below which workers do not pay
_LONG_SECONDS = 5.0


@dataclass(frozen=True)
class Runtime:
    """How to run. None of it changes a result."""

    jobs: int | None = None
    cache: bool = True
    scheduler: str | None = None
    listener: Listener = field(default_factory=Listener)


def run_jobs(
    workshop: Workshop, jobs: list[Job], seconds: list[float], runtime: Runtime, cached: int
) -> Generator[tuple[int, Predictions | Died], None, None]:
    """Each job's position and answer as it ends. `seconds` are the jobs' rough costs."""
    tracker = Tracker(runtime.listener, [(job.recipe, job.exact) for job in jobs], seconds)
    with tracker.running(cached), closing(_run(workshop, jobs, seconds, runtime)) as answers:
        for position, answer in answers:
            yield position, answer
            tracker.finished(position, 0 if isinstance(answer, Died) else answer.seconds)


def _run(
    workshop: Workshop, jobs: list[Job], seconds: list[float], runtime: Runtime
) -> Generator[tuple[int, Predictions | Died], None, None]:
    if not jobs:
        return
    if runtime.scheduler:
        yield from run_on_cluster(runtime.scheduler, workshop, jobs)
        return
    available = runtime.jobs or cores()
    is_one_long_fit = max(seconds) > max(_LONG_SECONDS, 0.9 * sum(seconds))
    workers = 1 if is_one_long_fit else min(available, len(jobs))
    workshop.threads = available if is_one_long_fit else 1
    # Other people's code always gets a process of its own, which it may crash.
    is_trusted = all(workshop.recipes[job.recipe].is_preset for job in jobs)
    start_up = _FORK_SECONDS if can_fork() else _SPAWN_SECONDS
    if is_trusted and (sum(seconds) if workers > 1 else max(seconds)) < start_up:
        yield from enumerate(map(workshop, jobs))
        return
    # OpenMP can hang in a forked process that uses more than one thread.
    with Pool(workers, workshop, fork=workshop.threads == 1) as pool:
        yield from pool.run(jobs)
