"""The one report model that HTML, Markdown, mail and the terminal all show.

In prose and headings, a user's words stand between backticks. Table cells are literal text.
"""

from collections.abc import Iterable, Iterator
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
    link: bool = False  # to the section with this text as its topic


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


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    note: str
    sentence: str  # the same, where there is no room for a tile


@dataclass(frozen=True)
class KeyFigures:
    figures: tuple[KeyFigure, ...]
    kind: ClassVar[str] = "key figures"


@dataclass(frozen=True)
class Details:
    """Folded away on a screen, and open in print."""

    title: str
    blocks: tuple["Block", ...]
    kind: ClassVar[str] = "details"


@dataclass(frozen=True)
class Panel:
    """Blocks that stay together, beside other panels where there is room."""

    title: str
    blocks: tuple["Block", ...]
    kind: ClassVar[str] = "panel"


Block: TypeAlias = (
    Heading | Paragraph | Callout | Bullets | Grid | Figure | Listing | KeyFigures | Details | Panel
)


@dataclass(frozen=True)
class Section:
    topic: str  # our own words, and the same in every report
    title: str  # what was found
    blocks: tuple[Block, ...]

    @staticmethod
    def of(topic: str, blocks: Iterable[Block]) -> "Section":
        """Its first block is the heading."""
        heading, *rest = blocks
        assert isinstance(heading, Heading)
        return Section(topic, heading.text, tuple(rest))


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
        return [block for block in unfolded(blocks) if isinstance(block, Figure)]


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Details | Panel) else [block]


def folded(title: str, blocks: Iterable[Block]) -> list[Block]:
    """Nothing, where there is nothing to fold."""
    inside = tuple(blocks)
    return [Details(title, inside)] if inside else []


def row(*cells: Cell | str) -> tuple[Cell, ...]:
    return tuple(Cell(cell) if isinstance(cell, str) else cell for cell in cells)
