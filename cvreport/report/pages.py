"""A report through the templates, with users' words kept as text in each format."""

import base64
import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cvreport.blocks.blocks import Report, Section
from cvreport.words import CODE_SPAN, END_ISOLATE, ISOLATE, displayed, inside, isolated, unquoted

# An underscore inside a word is plain text. A colon or dot may start a link or an emoji.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|$~&#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+](?= )|(?<=^\d)\.(?= )"
)
_TO_TYPE = re.compile(r"\w+: |cvreport ")  # a spec line or a command, as opposed to a name


def _by_span(text: str, words: Callable[[str], str], span: Callable[[re.Match[str]], str]) -> str:
    pieces, done = [], 0
    for match in CODE_SPAN.finditer(text):
        pieces += [words(text[done : match.start()]), span(match)]
        done = match.end()
    return "".join([*pieces, words(text[done:])])


def _html_prose(text: str) -> Markup:
    def tagged(span: re.Match[str]) -> str:
        tag = "code" if _TO_TYPE.match(span[2]) else "b"
        return f"<{tag}>{_wrappable(inside(span), 24)}</{tag}>"

    return _html_isolates(Markup(_by_span(displayed(text), escape, tagged)))


def _html_text(text: str) -> Markup:
    return _html_isolates(displayed(text))


def _html_name(text: str, longest: int) -> Markup:
    return _html_isolates(_wrappable(displayed(text), longest))


def _html_isolates(text: str) -> Markup:
    """Markup in place of the invisible marks, which would be copied along with a name."""
    opened = escape(text).replace(ISOLATE, Markup('<span dir="auto">'))
    return opened.replace(END_ISOLATE, Markup("</span>"))


def _wrappable(text: str, longest: int) -> Markup:
    """Lets a name with a longer word than that wrap after its underscores and dots."""
    if not re.search(rf"\S{{{longest + 1}}}", text):
        return escape(text)
    return Markup("<wbr>").join(re.split(r"(?<=[^\W\d][_.])(?=\w)", text))


def _markdown_escaped(text: str) -> str:
    return _MARKDOWN.sub(lambda found: "\\" + found[0], text)


def _markdown_text(text: str) -> str:
    return _markdown_escaped(displayed(text))


def _markdown_prose(text: str) -> str:
    return _by_span(displayed(text), _markdown_escaped, lambda span: span[0])


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _slug(text: str) -> str:
    """A heading's anchor, as GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")


def _markdown_anchor(section: Section) -> str:
    return _slug(f"{section.topic}: {unquoted(displayed(section.title))}")


def subject_line(report: Report) -> str:
    """The title is isolated whole, since all of it may be the user's."""
    return isolated(report.title) + displayed(report.subject.removeprefix(report.title))


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cvreport.templates", ""),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "prose": _html_prose,
        "text": _html_text,
        "name": _html_name,
        "md": _markdown_text,
        "md_escaped": _markdown_escaped,
        "md_prose": _markdown_prose,
        "md_anchor": _markdown_anchor,
        "slug": _slug,
        "fenced": _fenced,
        "unquoted": lambda text: unquoted(displayed(text)),
        "isolated": isolated,
        "html_isolates": _html_isolates,
        "subject": subject_line,
    }
    return environment


def render(template: str, report: Report, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(report=report, **values)


def html_page(report: Report, images: Mapping[str, bytes]) -> str:
    sources = {
        name: f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
        for name, image in images.items()
    }
    return render("report.html", report, sources=sources)
