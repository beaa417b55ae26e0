"""The one report model that HTML, Markdown, mail and the terminal all show.

In prose, a user's words stand between backticks. Headings and table cells are literal text.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from cvreport.blocks.charts.chart import Chart

Tone = Literal["good", "caution", "bad", "plain"]


@dataclass(frozen=True)
class Heading:
    text: str
    kind: ClassVar[str] = "heading"


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # in bold, before the text
    kind: ClassVar[str] = "paragraph"


@dataclass(frozen=True)
class Callout:
    lead: str
    text: str
    tone: Tone
    lines: tuple[str, ...] = ()
    kind: ClassVar[str] = "callout"


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]
    kind: ClassVar[str] = "bullets"


@dataclass(frozen=True)
class Cell:
    text: str
    under: str = ""  # a smaller second line
    strong: bool = False


@dataclass(frozen=True)
class Grid:
    caption: str
    head: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    numeric: bool = True
    kind: ClassVar[str] = "grid"


@dataclass(frozen=True)
class Figure:
    name: str  # of its file; never made from a user's words
    chart: Chart
    caption: str
    alt: str
    as_text: str = ""
    kind: ClassVar[str] = "figure"


@dataclass(frozen=True)
class Listing:
    text: str
    kind: ClassVar[str] = "listing"


Block: TypeAlias = Heading | Paragraph | Callout | Bullets | Grid | Figure | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Report:
    title: str
    subject: str  # the verdict in one line
    summary: tuple[Block, ...]  # the first screen
    sections: tuple[Section, ...]  # the findings come first
    stamp: str  # the only text that differs between two runs on the same inputs

    @property
    def figures(self) -> list[Figure]:
        blocks = [*self.summary, *(block for each in self.sections for block in each.blocks)]
        return [block for block in blocks if isinstance(block, Figure)]


def row(*cells: Cell | str) -> tuple[Cell, ...]:
    return tuple(Cell(cell) if isinstance(cell, str) else cell for cell in cells)
