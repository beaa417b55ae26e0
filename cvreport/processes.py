"""Starting a process so that neither it nor its children outlive this one.

Each worker is the child of a keeper, which runs no model. So the keeper can still act when the
worker holds the GIL, or when this process is killed outright.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Literal

import psutil

from cvreport.imports import own_modules

Method = Literal["fork", "forkserver", "spawn"]
_SERVER = (
    "import sys; sys.path[:] = sys.argv[3:]; from cvreport.processes import _fork_on_request; "
    "_fork_on_request(int(sys.argv[1]), sys.argv[2].split())"
)
_is_command_line = False
_server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
_our_ends: weakref.WeakSet[Any] = weakref.WeakSet()


def allow_fork() -> None:
    """For the command line. A caller's process may hold threads and locks that hang a fork."""
    global _is_command_line
    _is_command_line = True


def start_method() -> Method:
    if sys.platform != "linux" or os.environ.get("CVREPORT_START_METHOD") == "spawn":
        return "spawn"
    if _is_command_line and not (own_modules() and _has_threads()):
        return "fork"
    return "forkserver"


def starts_quickly() -> bool:
    method = start_method()
    return method == "fork" or (method == "forkserver" and _server is not None)


def _has_threads() -> bool:
    """Whether threads run, such as a polars pool. pyarrow's allocator has one that is harmless."""
    try:
        names = [task.read_bytes() for task in Path("/proc/self/task").glob("*/comm")]
    except OSError:
        return True
    return sum(not name.startswith(b"jemalloc") for name in names) != 1


class Worker:
    """A process that calls `target` with its end of `pipe`. `lifeline` is ready once it is dead."""

    def __init__(self, method: Method, target: Callable[[Any], None], preload: Sequence[str]):
        self.pipe, their_pipe = multiprocessing.Pipe()
        self.lifeline, their_lifeline = multiprocessing.Pipe()
        _our_ends.update((self.pipe, self.lifeline))
        self._keeper = None
        with their_pipe, their_lifeline:
            if method == "forkserver":
                ends = [their_lifeline.fileno(), their_pipe.fileno()]
                socket.send_fds(_fork_server(preload), [b"."], ends)
                self.lifeline.send(target)
            else:
                arguments = (their_lifeline, their_pipe, method, target)
                self._keeper = _context(method).Process(target=_keep, args=arguments)
                self._keeper.start()

    def kill(self) -> None:
        with suppress(OSError):
            self.lifeline.send(None)

    def join(self) -> int | None:
        """Wait until the worker and its children are gone, and return its exit code."""
        exit_code = None
        with self.pipe, self.lifeline, suppress(EOFError, OSError):
            exit_code = self.lifeline.recv()
        if self._keeper:
            self._keeper.join()
        return exit_code


def _context(method: Method) -> Any:
    if method == "fork":
        return multiprocessing.get_context("fork")
    from loky.backend import get_context

    return get_context("loky")  # unlike plain spawn, it does not run the caller's script again


def _keep(lifeline: Any, pipe: Any, method: Method, target: Callable[[Any], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and ends its workers
    _detach()
    _our_ends.add(lifeline)
    worker = _context(method).Process(target=_work, args=(target, pipe))
    # OpenMP hangs in a fork of a thread that has used it, and a new thread has not.
    starter = threading.Thread(target=worker.start)
    starter.start()
    starter.join()
    pipe.close()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # The worker's children may hold its sentinel open, so its exit code is polled too.
    while worker.is_alive() and lifeline not in wait([lifeline, worker.sentinel], 0.2):
        pass
    _end_family(worker)
    with suppress(OSError):
        lifeline.send(worker.exitcode)
    os._exit(0)


def _work(target: Callable[[Any], None], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _detach()
    target(pipe)


def _detach() -> None:
    """Leave the parent's process group and its terminal's streams."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    for stream in (1, 2):
        os.dup2(sys.stdout.fileno(), stream)


def _end_family(worker: Any) -> None:
    family = []
    if worker.is_alive():
        with suppress(psutil.Error):
            family = psutil.Process(worker.pid).children(recursive=True)
        with suppress(OSError):
            os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    worker.join()
    if sys.platform != "win32":
        # The group also holds a dead worker's children. The pause lets joblib free its memory.
        with suppress(OSError):
            for stop in (*[signal.SIGTERM] * 10, signal.SIGKILL):
                os.killpg(worker.pid, stop)
                time.sleep(0.03)
    for process in family:
        with suppress(psutil.Error):
            process.kill()


def _fork_server(preload: Sequence[str]) -> socket.socket:
    """A clean process to fork from. Python's own would run the caller's script again."""
    global _server
    if _server is None or _server[0].poll() is not None:
        ours, theirs = socket.socketpair()
        _our_ends.add(ours)
        arguments = [str(theirs.fileno()), " ".join(preload), *map(str, sys.path)]
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-c", _SERVER, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            )
        _server = process, ours
    return _server[1]


def _fork_on_request(descriptor: int, preload: Sequence[str]) -> None:
    gc.disable()  # imports make many objects and no garbage
    for name in preload:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    requests = socket.socket(fileno=descriptor)
    _our_ends.add(requests)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    while ends := socket.recv_fds(requests, 1, 2)[1]:
        with Connection(ends[0]) as lifeline, Connection(ends[1]) as pipe:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _keep(lifeline, pipe, "fork", lifeline.recv())
                finally:
                    os._exit(1)
    os._exit(0)


def _close_our_ends() -> None:
    """A copy in a forked process would hide from the other end that this process is gone."""
    global _server
    _server = None
    for end in _our_ends:
        end.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_our_ends)
