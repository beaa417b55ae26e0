"""The same jobs on an existing Dask cluster."""

import pickle
import uuid
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from cvreport.errors import refusal
from cvreport.fitting.predictions import Predictions
from cvreport.fitting.workshop import Job, Workshop
from cvreport.imports import described, portable
from cvreport.words import code
from cvreport.workers import Died

_PATIENCE_SECONDS = 10


def run_on_cluster(
    address: str, workshop: Workshop, jobs: Sequence[Job]
) -> Iterator[tuple[int, Predictions | Died]]:
    try:
        import distributed
    except ImportError:
        raise refusal("--scheduler needs Dask. Run `pip install distributed`.") from None
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise refusal(f"no Dask scheduler answers at {code(address)}: {described(error)}") from None
    with client, warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise refusal(f"the cluster at {code(address)} has no workers. Start one.") from None
        # As a task, the table goes to the scheduler once, and outlives any worker that holds it.
        shared = client.submit(pickle.loads, portable(workshop), key=f"workshop-{uuid.uuid4().hex}")
        if failure := shared.exception():
            raise refusal(
                f"the cluster's workers cannot load the models ({described(failure)}). "
                "Install the same packages on them as here."
            )
        suspects = []
        for position, answer in _answers(client, shared, dict(enumerate(jobs))):
            if isinstance(answer, Died):
                suspects.append(position)
            else:
                yield position, answer
        # Dask blames every job that was queued on a dying worker, so each is tried again alone.
        for position in suspects:
            yield from _answers(client, shared, {position: jobs[position]})


def _answers(
    client: Any, workshop: Any, jobs: dict[int, Job]
) -> Iterator[tuple[int, Predictions | Died]]:
    import distributed

    positions = {f"fit-{uuid.uuid4().hex}": position for position in jobs}
    futures = client.map(_work, list(jobs.values()), workshop=workshop, key=list(positions))
    for future in distributed.as_completed(futures, loop=client.loop):
        try:
            answer = future.result()
        except distributed.KilledWorker:
            answer = Died("it killed every worker that tried it")
        except Exception as lost:
            raise refusal(f"the cluster stopped answering: {described(lost)}") from None
        yield positions[future.key], answer
        future.release()


def _work(job: Job, workshop: Workshop) -> Predictions:
    return workshop(job)
