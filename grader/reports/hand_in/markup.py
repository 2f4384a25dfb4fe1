"""A student's Markdown, mathematics and HTML, with no script, style or remote image left in it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

FindImage = Callable[[str], str | None]
"""Returns a `data:` address for an image that was handed in, by the address that is written."""

_LONGEST_FORMULA = 5000
# A few macros that expand into one another would never finish.
_DEFINES_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|DeclareMathOperator)")
_INLINE_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml)[;,]")
_NOT_LOADED = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" width="330" height="28">'
    '<rect width="330" height="28" fill="#fff6e0"/>'
    '<text x="8" y="19" font-family="sans-serif" font-size="13">'
    "This image is elsewhere, or too large to show</text></svg>"
)
_HTML = (
    "a abbr b blockquote br caption cite code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins "
    "kbd li mark ol p pre q s samp small span strong sub sup table tbody td tfoot th thead tr tt "
    "u ul var"
).split()
_MATHML = (
    "math menclose mfrac mi mmultiscripts mn mo mover mprescripts mroot mrow mspace msqrt mstyle "
    "msub msubsup msup mtable mtd mtext mtr munder munderover"
).split()
_LAYOUT = "big center col colgroup details figcaption figure font section strike summary".split()
"""Tags that are left out, with no loss to what they hold."""
_OTHER_TAG = re.compile(rf"(?i)<(?=/?[a-z])(?!/?(?:{'|'.join(_HTML + _MATHML + _LAYOUT)})[\s/>])")
_TEXT_IN_FORMULA = re.compile(r"(<mtext[^>]*>)(.*?)(?=</mtext>)", re.DOTALL)
_ATTRIBUTES = {
    "*": set(),
    "a": {"href"},
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    "math": {"display"},
    "menclose": {"notation"},
    "mi": {"mathvariant"},
    "mo": {"stretchy", "fence", "form", "accent", "movablelimits"},
    "mover": {"accent"},
    "mfrac": {"linethickness"},
    "mspace": {"width"},
    "mstyle": {"displaystyle"},
}


def safe_html(html: str, find_image: FindImage) -> Markup:
    """Keeps only known tags. A link stays if it leads to the web, where it opens in a new tab."""

    def filter_attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            return value if _INLINE_IMAGE.match(value) else find_image(value) or _NOT_LOADED
        if name == "href":
            return value if re.match(r"(?i)https?://|mailto:", value) else None
        return value

    cleaned = nh3.clean(
        html,
        tags={*_HTML, *_MATHML},
        clean_content_tags={"script", "style", "title"},
        attributes=_ATTRIBUTES,
        attribute_filter=filter_attribute,
        url_schemes={"http", "https", "mailto", "data", "attachment"},
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    return Markup(cleaned)


def markdown_html(text: str, find_image: FindImage) -> Markup:
    return safe_html(_MARKDOWN.render(text), find_image)


def markdown_blocks(text: str, find_image: FindImage) -> Iterator[tuple[int, int, Markup]]:
    """Yields each paragraph, list or other outermost block, with its first and last line."""
    references: dict[str, Any] = {}
    tokens, start = _MARKDOWN.parse(text, references), 0
    for end, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            html = _MARKDOWN.renderer.render(tokens[start:end], _MARKDOWN.options, references)
            if lines := tokens[start].map:
                yield lines[0] + 1, max(lines[1], lines[0] + 1), safe_html(html, find_image)
            start = end


def _formula(latex: str, options: Mapping[str, Any] | None = None) -> str:
    """Returns MathML, or else the formula as it was typed."""
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > _LONGEST_FORMULA or _DEFINES_MACRO.search(latex):
        return as_typed
    is_block = options is None or options["display_mode"]
    try:
        mathml = convert(latex, display="block" if is_block else "inline")
    except Exception:  # The converter has a dozen exceptions, with no common base.
        return as_typed
    # The converter leaves the `<` of `\text{a<b}` bare, where it would open a tag.
    return _TEXT_IN_FORMULA.sub(lambda text: text[1] + text[2].replace("<", "&lt;"), mathml)


def _typed_html(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Shows as text a tag that we do not draw, or `List<String>` would lose a word."""
    return _OTHER_TAG.sub("&lt;", tokens[index].content)


_MARKDOWN = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    # Without `allow_digits`, `$5 or $10` is money.
    .use(
        dollarmath_plugin,
        renderer=_formula,
        double_inline=True,
        allow_labels=False,
        allow_digits=False,
    )
    .use(amsmath_plugin, renderer=_formula)
)
_MARKDOWN.add_render_rule("html_inline", _typed_html)
_MARKDOWN.add_render_rule("html_block", _typed_html)
