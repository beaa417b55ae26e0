"""How many fits this machine can hold at once."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import psutil

from cvreport.errors import refusal
from cvreport.fitting.runner import FoldRunner, Job
from cvreport.words import code
from cvreport.workers import cores

_COPIES = 2  # the encoded training rows, and the copy that nearly every estimator makes
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def affordable_workers(runner: FoldRunner, jobs: Sequence[Job], wanted: int | None) -> int:
    """Refuses before allocating if not even one fit has room."""
    largest = max(jobs, key=lambda job: _bytes(runner, job))
    needed, shared, each = _bytes(runner, largest), _shared_room(), _room_in_a_process()
    if needed > min(shared, each):
        learner = runner.learners[largest.learner]
        raise refusal(
            f"one fit of {code(learner.name)} on {largest.splits.train_sizes.max():,} rows of "
            f"{learner.width:,} encoded columns needs about {needed / 1e9:.1f} GB of memory, and "
            f"the limit here is {min(shared, each) / 1e9:.1f} GB. Exclude text columns with "
            "many values, or sample rows."
        )
    return int(min(wanted or cores(), shared // max(needed, 1)))


def _bytes(runner: FoldRunner, job: Job) -> int:
    return _COPIES * 8 * int(job.splits.train_sizes.max()) * runner.learners[job.learner].width


def _shared_room() -> int:
    total = psutil.virtual_memory().total
    with contextlib.suppress(OSError, ValueError):
        total = min(total, int(_CONTAINER_LIMIT.read_text()))
    return int(total)


def _room_in_a_process() -> float:
    """What `ulimit -v` leaves."""
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    return float("inf") if limit < 0 else max(0.0, limit - process.memory_info().vms)
