"""Finished jobs on disk: one checksummed file of plain arrays each, written by an atomic rename."""

import contextlib
import io
import json
import os
import re
import uuid
import zlib
from dataclasses import astuple
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from cvreport.evaluation import Failure, HeldOut
from cvreport.fitting.runner import Answer, Job
from cvreport.metrics.metric import Prediction

_DEFAULT_MEGABYTES = 1000
_BLOCK = 4096
_TEST, _SHUFFLED = -1, -2  # beside the splits whose training rows were predicted
_OUR_FILE = re.compile(r"[0-9a-f]{32}\.(fold|part)")


class Cache:
    """A cache that cannot be read or written only makes the run slower."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("CVREPORT_CACHE") or user_cache_path("cvreport"))
        megabytes = os.environ.get("CVREPORT_CACHE_MB", "")
        self._cap = (int(megabytes) if megabytes.isdecimal() else _DEFAULT_MEGABYTES) * 10**6
        self._written = 0

    def get(self, key: str, job: Job) -> Answer | None:
        file = self._folder / f"{key}.fold"
        try:
            stored = file.read_bytes()
            os.utime(file)
        except OSError:
            return None
        if stored[:4] != _checksum(key, memoryview(stored)[4:]):
            return None
        stream = io.BytesIO(stored)
        stream.seek(4)
        outputs, warnings, shuffles = json.loads(stream.readline())
        chosen, inner_scores, exact = (np.load(stream) for _ in range(3))
        predicted = {
            int(split): Prediction(**{name: np.load(stream) for name in names})
            for split, names in outputs.items()
        }
        raised = {Failure(*fields): fits for *fields, fits in warnings}
        held_out = HeldOut(
            job.splits, predicted.pop(_TEST), chosen, inner_scores, exact, {}, raised
        )
        if _SHUFFLED in predicted:
            held_out.shuffled[0] = predicted.pop(_SHUFFLED)
        is_enough = predicted.keys() >= set(np.flatnonzero(job.predict_training))
        is_enough &= not job.shuffles or shuffles == repr(job.shuffles)
        return Answer(held_out, predicted) if is_enough else None

    def put(self, key: str, job: Job, answer: Answer) -> None:
        done, stream = answer.held_out, io.BytesIO()
        shuffled = {_SHUFFLED: done.shuffled[0]} if done.shuffled else {}
        outputs = {
            split: {name: array for name, array in vars(each).items() if array is not None}
            for split, each in {_TEST: done.predicted, **shuffled, **answer.on_training}.items()
        }
        names = {split: list(arrays) for split, arrays in outputs.items()}
        raised = [[*astuple(each), fits] for each, fits in done.warnings.items()]
        stream.write(json.dumps([names, raised, repr(job.shuffles)]).encode() + b"\n")
        arrays = (array for each in outputs.values() for array in each.values())
        for array in (done.chosen, done.inner_scores, done.exact, *arrays):
            np.save(stream, array, allow_pickle=False)
        body, draft = stream.getbuffer(), self._folder / f"{uuid.uuid4().hex}.part"
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    file.writelines([_checksum(key, body), body])
                draft.replace(self._folder / f"{key}.fold")
            finally:
                draft.unlink(missing_ok=True)
        self._written += len(body) + _BLOCK
        if self._written > self._cap / 4:
            self.trim()

    def trim(self) -> None:
        """Delete the files used longest ago until the rest fit under the cap."""
        if not self._written:
            return
        self._written, total = 0, 0
        with contextlib.suppress(OSError):
            entries = [each for each in os.scandir(self._folder) if _OUR_FILE.fullmatch(each.name)]
            for entry in sorted(entries, key=lambda each: -each.stat().st_mtime):
                total += max(entry.stat().st_size, _BLOCK)
                if total > self._cap:
                    Path(entry).unlink(missing_ok=True)


def _checksum(key: str, body: memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4)
