"""What a topic declares, to be measured, checked, reported and stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from cvreport.blocks.blocks import Block
from cvreport.checks.finding import Check
from cvreport.evaluation import Evaluation, ExtraSplits
from cvreport.options import Options
from cvreport.records import Record
from cvreport.stats.scores import Scores

_Measurement = TypeVar("_Measurement", bound=Record)


class Nothing(Record):
    """For a topic that only shows what `results.json` holds anyway."""

    @classmethod
    def of(cls, scores: Scores) -> "Nothing":
        return cls()


@dataclass(frozen=True, kw_only=True)
class Analysis(Generic[_Measurement]):
    record: type[_Measurement]  # its fields are top-level keys of `results.json`
    measure: Callable[[Scores], _Measurement]
    section: str = ""  # its topic, which neighbours may share
    # Those that open a section start with a heading that states what was found: its title.
    blocks: Callable[[Scores, _Measurement], Sequence[Block]] = lambda scores, measured: []
    checks: Sequence[Check[Scores]] = ()
    options: type[Options] | None = None  # top-level keys of the spec, read from `scores.options`
    # Every fitted model also predicts these, into `scores.extra[model, key]`.
    extra_splits: Callable[[Evaluation], Mapping[str, ExtraSplits]] | None = None
    check_request: Callable[[Evaluation], None] | None = None  # refuses, before any fit
    # For the first screen: paragraphs, and a callout that may become its message.
    summary: Callable[[Scores, _Measurement], Sequence[Block]] | None = None
    advice: Callable[[Scores, _Measurement], str] | None = None  # on improving the best model

    def of(self, scores: Scores) -> _Measurement:
        """Its measurement, made once."""
        if (key := self.record.__qualname__) not in scores.analyses:
            scores.analyses[key] = self.measure(scores)
        measurement: _Measurement = scores.analyses[key]
        return measurement
