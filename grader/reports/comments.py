"""A message or a marker's comment as HTML. Both stay text, and code keeps its indentation."""

import re

from markupsafe import Markup, escape

from grader.core.values.text import printable

_FENCED = re.compile(r"\n?^```[\w+-]*[ \t]*\n(.*?)(?:\n```[ \t]*$\n?|\Z)", re.MULTILINE | re.DOTALL)


def comment_html(text: str) -> Markup:
    """Sets `names` as code, and what is between two lines of three backticks as a block."""
    parts = _FENCED.split(printable(text))
    return Markup().join(
        Markup("<pre>{}</pre>").format(part) if index % 2 else prose_html(part)
        for index, part in enumerate(parts)
    )


def prose_html(text: str) -> Markup:
    """Escapes text, and sets `names` as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))
