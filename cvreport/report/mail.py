"""An unsent draft: the summary in the body, and the full report attached."""

from email.message import EmailMessage
from email.policy import SMTP

from cvreport.report.blocks import Figure, Paragraph, Report
from cvreport.report.charts.paint import paint
from cvreport.report.pages import render
from cvreport.report.text import as_text, digest_blocks


def draft(report: Report, page: str) -> bytes:
    blocks = [*digest_blocks(report), Paragraph("The full report is attached.")]
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["X-Mailer"] = "cvreport"
    message["X-Unsent"] = "1"
    # The header parser would decode a title that looks like an encoded word.
    message["Subject"] = report.subject.replace("=?", "=\u200b?")
    message.set_content(f"{report.title}\n\n{as_text(blocks)}")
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
