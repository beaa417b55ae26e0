"""The same jobs on an existing Dask cluster.

Each worker is given one task at a time. Left to itself, Dask would blame a worker's death on every
job that was queued there, and would move jobs to workers whose libraries nobody has checked.
"""

import asyncio
import itertools
import operator
import pickle
import time
import uuid
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from cvreport.errors import Refused, refusal
from cvreport.fitting.parcel import pack
from cvreport.fitting.runner import Answer, FoldRunner, Job
from cvreport.imports import described
from cvreport.words import code
from cvreport.workers import TICK_SECONDS, Died

_CONNECT_SECONDS, _NO_WORKERS_SECONDS = 10, 30
_BATCH_SECONDS = 0.1


def run_on_cluster(
    address: str,
    runner: FoldRunner,
    jobs: Sequence[Job],
    dropped: Collection[int],
    held: Collection[int],
    tick: Callable[[Collection[int]], None],
    notice: Callable[[str], None],
) -> Iterator[tuple[int, Answer | Died]]:
    """As `Pool.run`, except that a job whose worker dies gets a second try."""
    try:
        parcel = pack(runner, for_other_machines=True)
    except Exception as error:
        raise refusal(
            f"the models cannot be pickled for the cluster ({described(error)}). "
            "Create such objects inside `fit`, or run without a scheduler."
        ) from None
    with _connect(address) as client:
        cluster = _Cluster(client, address, parcel, notice)
        queue = _Queue([job.learner for job in jobs], held)
        busy: dict[str, tuple[list[int], Future[list[Answer]]]] = {}
        while queue or any(batch[0] not in dropped for batch, _ in busy.values()):
            workers = cluster.workers()
            for worker, (batch, future) in list(busy.items()):
                if worker in workers and not future.done():
                    continue
                del busy[worker]
                if answers := cluster.answers(worker, future):
                    queue.passed(batch, answers[-1].seconds)
                    yield from zip(batch, answers, strict=True)
                elif batch[0] not in dropped and not queue.retry(batch):
                    yield batch[0], Died("it killed two workers", workers=2)
            for worker in workers - busy.keys():
                if batch := queue.take(len(workers)):
                    busy[worker] = batch, cluster.submit(worker, [jobs[at] for at in batch])
            tick([batch[0] for batch, _ in busy.values() if batch[0] not in dropped])
            if busy:
                wait([future for _, future in busy.values()], TICK_SECONDS, FIRST_COMPLETED)
            elif queue:
                time.sleep(TICK_SECONDS)


class _Queue:
    """The positions that wait, by model. Quick jobs leave in batches, to save round trips."""

    def __init__(self, models: Sequence[int], held: Collection[int] = ()) -> None:
        self._models, self._held = models, held
        self._waiting: dict[int, deque[int]] = defaultdict(deque)
        for position, model in enumerate(models):
            self._waiting[model].append(position)
        self._batch_sizes: dict[int, int] = {}
        # A worker may die by chance. Until its job has passed a second try, that model waits.
        self._suspects: dict[int, int] = {}
        self._lost_a_worker: set[int] = set()

    def __bool__(self) -> bool:
        return any(self._waiting.values())

    def take(self, workers: int) -> list[int]:
        heads = [positions[0] for positions in self._waiting.values() if positions]
        free = [
            at
            for at in heads
            if self._suspects.get(self._models[at], at) == at and at not in self._held
        ]
        if not free:
            return []
        model = self._models[min(free)]
        size = 1 if model in self._lost_a_worker else self._batch_sizes.get(model, 1)
        size = max(1, min(size, len(self._waiting[model]) // workers))
        ready = itertools.takewhile(lambda at: at not in self._held, self._waiting[model])
        return [self._waiting[model].popleft() for _ in list(itertools.islice(ready, size))]

    def passed(self, batch: list[int], seconds_each: float) -> None:
        model = self._models[batch[0]]
        self._batch_sizes[model] = int(_BATCH_SECONDS / (seconds_each + 0.001))
        if self._suspects.get(model) == batch[0]:
            del self._suspects[model]

    def retry(self, batch: list[int]) -> bool:
        """Queue a dead worker's jobs again. False if that was a second try: the model is out."""
        model = self._models[batch[0]]
        if self._suspects.get(model) == batch[0]:
            self._waiting[model].clear()
            return False
        self._lost_a_worker.add(model)
        if model in self._suspects:
            self._waiting[model].extend(batch)
        else:
            self._suspects[model] = batch[0]
            self._waiting[model].extendleft(reversed(batch))
        return True


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise refusal("--scheduler needs Dask. Run `pip install distributed`.") from None
    try:
        with warnings.catch_warnings(action="ignore"):  # of versions, which the parcel checks
            return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Dask rejects addresses with many kinds of error
        advice = "Give the address that `dask scheduler` prints, such as `tcp://127.0.0.1:8786`."
        if address.startswith(("tls:", "wss:")):
            advice = "Check the address, and the certificates in Dask's `distributed.comm.tls`."
        raise refusal(
            f"no Dask scheduler answers at {code(address)} ({described(error)}). {advice}"
        ) from None


class _Cluster:
    """The workers that are there now, each with its own copy of the parcel."""

    def __init__(
        self, client: Any, address: str, parcel: bytes, notice: Callable[[str], None]
    ) -> None:
        self._client, self._name, self._notice = client, f"the cluster at {code(address)}", notice
        # As a task, the table goes to the scheduler once, and outlives any worker that holds it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._parcel = client.submit(bytes, parcel, key=f"parcel-{uuid.uuid4().hex}")
        self._unpacked: dict[str, Any] = {}
        self._threads: dict[str, int] = {}
        self._asked, self._empty_polls = 0.0, 0

    def workers(self) -> set[str]:
        if time.monotonic() - self._asked > TICK_SECONDS:
            try:
                self._threads = self._client.nthreads()
            except Exception as error:
                raise self._silent(error) from None
            self._asked = time.monotonic()
            # Counted, not timed, so that a machine which was asleep does not give up on waking.
            self._empty_polls = 0 if self._threads else self._empty_polls + 1
            if self._empty_polls * TICK_SECONDS > _NO_WORKERS_SECONDS:
                raise refusal(
                    f"{self._name} has had no workers for {_NO_WORKERS_SECONDS} s. "
                    "Start some, and if others died, see their logs for the cause."
                )
        return set(self._threads)

    def submit(self, worker: str, jobs: list[Job]) -> Future[list[Answer]]:
        if self._threads[worker] > 1 and not self._unpacked:
            self._notice("Each Dask worker fits on one thread. Start them with `--nthreads 1`.")
        try:
            if worker not in self._unpacked:
                self._unpacked[worker] = self._client.submit(
                    pickle.loads, self._parcel, workers=[worker], pure=False
                )
            # As bytes, the jobs are read only once the worker has been checked.
            arguments = self._unpacked[worker], pickle.dumps(jobs)
            task = self._client.submit(operator.call, *arguments, workers=[worker], pure=False)
        except Exception as error:
            raise self._silent(error) from None

        async def fetch() -> Any:  # `task.result()` would block for ever if the worker then died
            return await task

        return asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)

    def answers(self, worker: str, future: Future[list[Answer]]) -> list[Answer] | None:
        """None if the worker died."""
        from distributed import KilledWorker

        if future.cancel() and worker not in self._threads:
            self._unpacked.pop(worker)
            return None
        try:
            return future.result()
        except KilledWorker:  # a worker with a fixed port comes back under the same name
            self._unpacked.pop(worker)
            return None
        except Exception as error:
            if self._unpacked[worker].status != "error":
                raise self._silent(error) from None
            cause = error if isinstance(error, Refused) else described(error)
            raise refusal(
                f"the Dask worker {code(worker)} cannot fit the models as this process would: "
                f"{cause}. Install the same packages there as here, and restart it."
            ) from None

    def _silent(self, error: Exception) -> Refused:
        return refusal(f"{self._name} stopped answering ({described(error)}). See its logs.")
