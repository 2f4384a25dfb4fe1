"""The template environment that every page shares."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader.core.values.line_diff import marked_lines
from grader.core.values.text import plural, printable
from grader.reports.comments import comment_html, prose_html

_TEMPLATES = Path(__file__).with_name("templates")
STATUS = {
    "passed": ("✓", "Passed"),
    "partial": ("◐", "Partly passed"),
    "failed": ("✗", "Failed"),
    "skipped": ("−", "Not tried"),
    "grader_error": ("!", "Not graded"),
}


def _unindented(line: Markup) -> Markup:
    """Takes the indentation off a highlighted line, where it may be inside a tag."""
    return Markup(re.sub(r"^((?:<[^>]*>|\s)*)", lambda start: _tags_in(start[0]), line))


def _tags_in(html: str) -> str:
    return "".join(re.findall("<[^>]*>", html))


@cache
def _verbatim(*names: str) -> Markup:
    """Reads style sheets and scripts, which have nothing in them to fill in."""
    return Markup("".join((_TEMPLATES / name).read_text("utf-8") for name in names))


@cache
def script_hash(name: str) -> str:
    """Lets this one script run, and no other that might find its way into a page."""
    return f"sha256-{b64encode(sha256(_verbatim(name).encode()).digest()).decode()}"


@cache
def environment() -> Environment:
    shared = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    shared.filters.update(
        comment_html=comment_html,
        href=quote,
        marked_lines=marked_lines,
        plural=plural,
        printable=printable,
        prose=prose_html,
        unindented=_unindented,
    )
    shared.globals.update(
        STATUS=STATUS, enumerate=enumerate, script_hash=script_hash, verbatim=_verbatim
    )
    return shared


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)
