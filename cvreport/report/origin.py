"""What a reader needs to repeat a run."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Origin:
    title: str
    command: str  # empty for a run from Python
    spec: str  # as YAML that is safe to send
    files: tuple[Path, ...]  # the inputs, which no output may replace
    versions: dict[str, str]
    started: datetime
    seconds: float
    fits: int
    cached_fits: int
    fit_seconds: dict[str, float]  # by model, without the fits from the cache
