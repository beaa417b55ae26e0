"""Worker processes that may die one at a time, and never outlive their parent."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from cvreport.imports import portable

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Died:
    """Stands in for the answer of a task that took its worker down."""

    reason: str


@dataclass(frozen=True)
class _Fault:
    trace: str


def cores() -> int:
    from joblib import cpu_count  # knows about container quotas

    return int(cpu_count())


def can_fork() -> bool:
    chosen = os.environ.get("CVREPORT_START_METHOD") or multiprocessing.get_start_method(True)
    return sys.platform == "linux" and chosen not in ("spawn", "forkserver")


class Pool(Generic[Task, Answer]):
    """Runs `work` on tasks. Forked workers share whatever `work` holds; others get one copy."""

    def __init__(
        self,
        size: int,
        work: Callable[[Task], Answer],
        warm_up: Callable[[], object] | None = None,
        fork: bool = True,
    ) -> None:
        self._context: Any
        self._program: Any = (work, warm_up)
        if fork and can_fork():
            self._context = multiprocessing.get_context("fork")
        else:
            from loky.backend import get_context

            # Unlike plain spawn, loky does not run the caller's script again.
            self._context = get_context("loky")
            self._program = portable(self._program)
        self._size = size
        self._workers: dict[Any, Any] = {}

    def __enter__(self) -> Self:
        for _ in range(self._size):
            self._start()
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self._workers):
            self._stop(pipe)

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Answer | Died]]:
        """Start the tasks in order, and yield each one's position and answer as it ends."""
        waiting = list(range(len(tasks)))[::-1]
        busy: dict[Any, int] = {}
        while waiting or busy:
            for pipe in [pipe for pipe in self._workers if pipe not in busy][: len(waiting)]:
                if not self._workers[pipe].is_alive():
                    self._stop(pipe)
                    pipe = self._start()
                busy[pipe] = waiting.pop()
                pipe.send(tasks[busy[pipe]])
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                yield busy.pop(pipe), self._receive(pipe)

    def _receive(self, pipe: Any) -> Any:
        try:
            answer = pipe.recv()
        except (EOFError, OSError):
            self._workers[pipe].join(1)
            exit_code = self._stop(pipe)
            self._start()
            return Died(f"its worker process died with exit code {exit_code}")
        if isinstance(answer, _Fault):
            raise RuntimeError(f"a worker failed:\n{answer.trace}")
        return answer

    def _start(self) -> Any:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=_serve, args=(theirs, self._program, os.getpid()))
        process.start()
        theirs.close()
        self._workers[ours] = process
        return ours

    def _stop(self, pipe: Any) -> int:
        process = self._workers.pop(pipe)
        if process.is_alive():
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        process.join()
        pipe.close()
        return int(process.exitcode)


def _serve(pipe: Any, program: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and ends its workers
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    for stream in (1, 2):
        os.dup2(sys.stdout.fileno(), stream)
    work, warm_up = pickle.loads(program) if isinstance(program, bytes) else program
    if warm_up:
        warm_up()
    while True:
        task = pipe.recv()
        try:
            answer = work(task)
        except Exception:
            answer = _Fault(traceback.format_exc())
        pipe.send(answer)


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
