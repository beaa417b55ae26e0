"""Blocks as plain text, for the terminal and for mail."""

from collections.abc import Iterable

from cvreport.blocks.blocks import Block, Bullets, Callout, Figure, KeyFigures, Paragraph, Report
from cvreport.words import displayed

_MOST_FINDINGS = 10


def digest_blocks(report: Report) -> list[Block]:
    """The first screen, and the findings."""
    findings = [each for each in report.sections[0].blocks if isinstance(each, Callout)]
    return [*report.summary, *findings[:_MOST_FINDINGS]]


def _lines(block: Block) -> Iterable[str]:
    match block:
        case Callout():
            return [f"{block.lead} {block.text}".strip(), *block.lines]
        case Paragraph():
            return [f"{block.lead} {block.text}".strip()]
        case KeyFigures():
            return [each.sentence for each in block.figures]
        case Bullets():
            return block.items
        case Figure():
            return [f"{block.alt}."]
    return []


def as_text(blocks: Iterable[Block]) -> str:
    paragraphs = ("\n".join(map(displayed, _lines(block))) for block in blocks)
    return "\n\n".join(filter(None, paragraphs)) + "\n"
