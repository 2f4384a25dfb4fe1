"""A marker's comment as HTML. It stays text, and its code keeps its indentation."""

import re

from markupsafe import Markup

from grader.core.values.text import printable

_FENCED = re.compile(r"\n?^```[\w+-]*[ \t]*\n(.*?)(?:\n```[ \t]*$\n?|\Z)", re.MULTILINE | re.DOTALL)


def comment_html(text: str) -> Markup:
    """Sets `names` as code, and what is between two lines of three backticks as a block."""
    parts = _FENCED.split(printable(text))
    return Markup().join(
        Markup("<pre>{}</pre>").format(part) if index % 2 else _with_code(part)
        for index, part in enumerate(parts)
    )


def _with_code(text: str) -> Markup:
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part
        for index, part in enumerate(parts)
    )
