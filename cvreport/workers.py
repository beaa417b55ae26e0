"""A pool of worker processes that may die one at a time."""

import functools
import importlib
import os
import pickle
import sys
import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from cvreport.imports import described, portable
from cvreport.processes import Worker, start_method

Task = TypeVar("Task")
Answer = TypeVar("Answer")
TICK_SECONDS = 0.5


@dataclass(frozen=True)
class Died:
    """Stands in for the answer of a task that took its worker down."""

    reason: str
    workers: int = 1  # how many it took down


@dataclass(frozen=True)
class _Fault:
    reason: str
    trace: str


def cores() -> int:
    from joblib import cpu_count  # knows about container quotas

    return int(cpu_count())


class Pool(Generic[Task, Answer]):
    """Runs `work` on tasks. Forked workers share whatever `work` holds; others get one copy.

    `pack` pickles that copy. `preload` names modules that a fork server imports once for all.
    """

    def __init__(
        self,
        size: int,
        work: Callable[[Task], Answer],
        warm_up: Callable[[], object] | None = None,
        pack: Callable[[Any], bytes] = portable,
        preload: Sequence[str] = (),
    ) -> None:
        self._size, self._preload, self._method = size, preload, start_method()
        self._program = (work, warm_up)
        self._copy = None if self._method == "fork" else (pack(work), warm_up)
        self._workers: list[Worker] = []

    def __enter__(self) -> Self:
        try:
            self._start(self._size)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop(*self._workers)

    def failure(self) -> str | None:
        """Why the workers cannot take tasks, if they cannot."""
        _send(self._workers[0], None)
        answer = self._receive(self._workers[0])
        return answer.reason if answer else None

    def run(
        self,
        tasks: Sequence[Task],
        dropped: Collection[int] = (),
        tick: Callable[[Collection[int]], None] = lambda running: None,
        held: Collection[int] = (),
    ) -> Iterator[tuple[int, Answer | Died]]:
        """Start the tasks in order, and yield each one's position and answer as it ends.

        Positions that join `dropped` meanwhile are stopped or skipped. `tick` hears which run.
        Those in `held` wait until they are taken out of it.
        """
        waiting = deque(range(len(tasks)))
        busy: dict[Worker, int] = {}
        while waiting or busy:
            while waiting and len(busy) < self._size:
                position = next((at for at in waiting if at not in held or at in dropped), None)
                if position is None:
                    break
                waiting.remove(position)
                if position not in dropped:
                    worker = self._idle(busy)
                    busy[worker] = position
                    _send(worker, tasks[position])
            tick(busy.values())
            ends = {end: worker for worker in busy for end in (worker.pipe, worker.lifeline)}
            for end in wait(list(ends), TICK_SECONDS if busy else 0)[:1]:
                worker = ends[end]  # type: ignore[index]
                answer = self._receive(worker)
                if isinstance(answer, _Fault):
                    raise RuntimeError(f"a worker failed:\n{answer.trace}")
                yield busy.pop(worker), answer
            for worker in [worker for worker in busy if busy[worker] in dropped]:
                del busy[worker]
                self._stop(worker)

    def _idle(self, busy: Collection[Worker]) -> Worker:
        for worker in [worker for worker in self._workers if worker not in busy]:
            if not wait([worker.lifeline], 0):
                return worker
            self._stop(worker)
        self._start(1)
        return self._workers[-1]

    def _receive(self, worker: Worker) -> Any:
        with suppress(EOFError, OSError):
            if worker.pipe in wait([worker.pipe, worker.lifeline]):
                return worker.pipe.recv()
        wait([worker.lifeline], 1)  # to learn its own exit code, not that of being stopped
        (exit_code,) = self._stop(worker)
        if exit_code is None:
            return Died("its worker process died")
        return Died(f"its worker process died with exit code {exit_code}")

    def _start(self, count: int) -> None:
        target = _serve_copy if self._copy else functools.partial(_serve, *self._program)
        for _ in range(count):
            self._workers.append(Worker(self._method, target, self._preload))
        if self._copy:
            for worker in self._workers[-count:]:
                _send(worker, (Path.cwd(), dict(os.environ), sys.path, sys.dont_write_bytecode))
                _send(worker, self._copy)

    def _stop(self, *workers: Worker) -> list[int | None]:
        for worker in workers:
            self._workers.remove(worker)
            worker.kill()
        return [worker.join() for worker in workers]


def _send(worker: Worker, message: object) -> None:
    with suppress(OSError):  # a dead worker is noticed when its answer is due
        worker.pipe.send(message)


def _serve_copy(pipe: Any) -> None:
    # A fork server still has the surroundings of the run that started it.
    folder, environment, sys.path[:], sys.dont_write_bytecode = pipe.recv()
    os.environ.clear()
    os.environ.update(environment)
    importlib.invalidate_caches()
    copy, warm_up = pipe.recv()
    try:
        os.chdir(folder)
        work = pickle.loads(copy)
    except Exception as error:
        while True:
            pipe.recv()
            pipe.send(_Fault(described(error), traceback.format_exc()))
    del copy
    _serve(work, warm_up, pipe)


def _serve(work: Callable[[Any], Any], warm_up: Callable[[], object] | None, pipe: Any) -> None:
    if warm_up:
        warm_up()
    while True:
        task = pipe.recv()
        try:
            answer = None if task is None else work(task)
        except Exception as error:
            answer = _Fault(described(error), traceback.format_exc())
        pipe.send(answer)
