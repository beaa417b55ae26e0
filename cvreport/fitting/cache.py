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
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from cvreport.fitting.failures import Failure
from cvreport.fitting.predictions import Predictions
from cvreport.metrics.metric import Outputs

_DEFAULT_MEGABYTES = 1000
_BLOCK = 4096
_OUR_FILE = re.compile(r"[0-9a-f]{32}\.(fold|part)")


class Cache:
    """A cache that cannot be read or written only makes the run slower."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("CVREPORT_CACHE") or user_cache_path("cvreport"))
        megabytes = os.environ.get("CVREPORT_CACHE_MB", "")
        self._cap = (int(megabytes) if megabytes.isdecimal() else _DEFAULT_MEGABYTES) * 10**6
        self._written = 0

    def get(self, key: str) -> Predictions | None:
        file = self._folder / f"{key}.fold"
        try:
            stored = file.read_bytes()
            os.utime(file)
        except OSError:
            return None
        if stored[:4] != _checksum(key, stored[4:]):
            return None
        stream = io.BytesIO(stored[4:])
        present, warnings = json.loads(stream.readline())
        arrays: list[Any] = [np.load(stream, allow_pickle=False) if p else None for p in present]
        raised = {Failure(*fields): fits for *fields, fits in warnings}
        return Predictions(Outputs(*arrays[:3]), *arrays[3:7], warnings=raised)  # type: ignore[misc]

    def put(self, key: str, done: Predictions) -> None:
        said = done.said
        arrays = (
            said.value,
            said.proba,
            said.decision,
            done.train_scores,
            done.chosen,
            done.inner_scores,
            done.exact,
        )
        stream, raised = io.BytesIO(), [[*astuple(each), n] for each, n in done.warnings.items()]
        stream.write(json.dumps([[a is not None for a in arrays], raised]).encode() + b"\n")
        for array in arrays:
            if array is not None:
                np.save(stream, array, allow_pickle=False)
        body, draft = stream.getvalue(), self._folder / f"{uuid.uuid4().hex}.part"
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(_checksum(key, body) + body)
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


def _checksum(key: str, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4)
