"""An unsent draft: the summary in the body, and the full report attached."""

from dataclasses import replace
from email.message import EmailMessage
from email.policy import SMTP

from cvreport.blocks.blocks import Block, Figure, Paragraph, Report
from cvreport.blocks.charts.intervals import IntervalChart
from cvreport.blocks.charts.paint import can_draw, paint
from cvreport.report.pages import render, subject_line
from cvreport.report.text import as_text, digest_blocks
from cvreport.words import code, isolated, listing, one_line


def draft(report: Report, page: str) -> bytes:
    blocks = [*map(_drawable, digest_blocks(report)), Paragraph("The full report is attached.")]
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["X-Mailer"] = "cvreport"
    message["X-Unsent"] = "1"
    # The header parser would decode a title that looks like an encoded word.
    message["Subject"] = subject_line(report).replace("=?", "=\u200b?")
    message.set_content(f"{isolated(report.title)}\n\n{as_text(blocks)}")
    message.add_alternative(render("mail.html", report, blocks=blocks), subtype="html")
    body = message.get_body(("html",))
    assert isinstance(body, EmailMessage)
    for figure in (block for block in blocks if isinstance(block, Figure)):
        image = paint((figure.chart, "png"))
        body.add_related(
            image,
            "image",
            "png",
            cid=f"<{figure.name}@cvreport>",
            disposition="inline",
            filename=f"{figure.name}.png",
        )
    message.add_attachment(
        page.encode(), "text", "html", filename="report.html", params={"charset": "utf-8"}
    )
    return message.as_bytes()


def _drawable(block: Block) -> Block:
    """Names that a PNG cannot show move to the caption, where the reader's fonts show them."""
    if not isinstance(block, Figure) or not isinstance(block.chart, IntervalChart):
        return block
    lines, keys = list(block.chart.lines), list[str]()
    for at, line in enumerate(lines):
        if not can_draw(one_line(line.label)):
            lines[at] = replace(line, label=f"[{len(keys) + 1}]")
            keys.append(f"{lines[at].label} is {code(line.label)}")
    if not keys:
        return block
    caption = f"{listing(keys, most=len(keys))}. {block.caption}"
    return replace(block, chart=replace(block.chart, lines=tuple(lines)), caption=caption)
