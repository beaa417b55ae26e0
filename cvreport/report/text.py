"""Blocks as plain text, for the terminal and for mail."""

from collections.abc import Iterable

from cvreport.blocks.blocks import Block, Callout, Figure, Paragraph, Report
from cvreport.report.sections.findings import TOLD
from cvreport.words import displayed

_MOST_FINDINGS = 10


def digest_blocks(report: Report) -> list[Block]:
    """The first screen, and the findings that it does not already give."""
    findings = [b for b in report.sections[0].blocks if isinstance(b, Callout) and b.text != TOLD]
    return [*report.summary, *findings[:_MOST_FINDINGS]]


def as_text(blocks: Iterable[Block]) -> str:
    paragraphs = []
    for block in blocks:
        if isinstance(block, Callout):
            paragraphs.append([f"{block.lead} {block.text}", *block.lines])
        elif isinstance(block, Paragraph):
            paragraphs.append([f"{block.lead} {block.text}".strip()])
        elif isinstance(block, Figure):
            paragraphs.append([f"{block.alt}."])
    return "\n\n".join("\n".join(map(displayed, lines)) for lines in paragraphs) + "\n"
