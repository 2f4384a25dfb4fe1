"""Turns one file into the blocks that show it as it was written."""

import posixpath
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from urllib.parse import unquote

from markupsafe import Markup
from pygments.lexers import find_lexer_class_for_filename

from grader.core.results.staff_feedback import Spot
from grader.core.values.decoding import decode_text
from grader.core.values.text import printable
from grader.languages.registry import language_named
from grader.reports.hand_in.blocks import Block, Line, Section
from grader.reports.hand_in.files import Work, WorkFile
from grader.reports.hand_in.notebook import Output, SavedCell, read_notebook
from grader.reports.source import highlighted_lines

MOST_CHARACTERS = 300_000
MOST_LINES = 5000
MOST_CELLS = 1000
MOST_NOTEBOOK_CHARACTERS = 3_000_000
MOST_IMAGE_BYTES = 10_000_000
"""For all the images of one file together."""
_LONGEST_OUTPUT = 10_000
_DEEPEST_INDENT = 32
_TEXT_ENTRIES = ("text.html", "link.html", "onlinetext.html")
_SIGNATURES = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
}
_INLINE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]+")
_SAVED = "Saved by the student"
_DRAWN = "Drawn in marking, by running the notebook"
_LOST = "Its copy has gone from the marks folder. Run `grader grade` again."
_NEEDS_SCRIPT = "This output needs a script to draw it, and none of a student's is run."


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF-")


def data_address(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def _size_in_words(size: int) -> str:
    return f"{size / 10**6:.1f} MB" if size >= 10**6 else f"{-(-size // 1000)} kB"


@dataclass
class Document:
    work: Work
    file: WorkFile
    hide: Callable[[str], str] = str
    """Takes names out of the student's text."""
    only_code: bool = False
    """Leaves out a notebook's prose and outputs."""
    _image_bytes: int = 0

    def sections(self) -> list[Section]:
        file = self.file
        data = self.work.read(file) if file.is_notebook or file.source is None else None
        if data and file.is_notebook and (cells := read_notebook(data)):
            return list(self._notebook(cells))
        if file.source is not None:
            return [Section(0, [self._source(file.source)])]
        if data is None:
            cause = file.handed.left_out if file.handed else ""
            return [Section(0, [Block("note", text=self.hide(cause) or _LOST)])]
        return [Section(0, list(self._other(data)))]

    def _source(self, text: str) -> Block:
        result, name = self.work.result, self.file.name
        lines = self._lines(text, language_named(result.language).key)
        labels = {line: f"{cell}:{within}" for (cell, within), line in self._source_lines.items()}
        unlabelled = " " if any(edge.file == name for edge in result.cell_edges) else ""
        return Block(
            "code",
            lines=[
                Line(n, html, indent, n, labels.get(n, unlabelled)) for n, html, indent in lines
            ],
        )

    def _lines(self, text: str, lexer: str) -> Iterator[tuple[int, Markup, int]]:
        text = self.hide(text)
        pairs = zip(text.split("\n"), highlighted_lines(text, lexer), strict=False)
        for number, (line, html) in enumerate(pairs, 1):
            indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
            yield number, html, min(indent, _DEEPEST_INDENT)

    @cached_property
    def _source_lines(self) -> dict[tuple[int, int], int]:
        """Maps a cell and a line in it to the line of the text that was marked."""
        edges = [edge for edge in self.work.result.cell_edges if edge.file == self.file.name]
        if not edges:
            return {}
        ends = [*(edge.line for edge in edges[1:]), (self.file.source or "").count("\n") + 2]
        return {
            (edge.cell, edge.cell_line + line - edge.line): line
            for edge, end in zip(edges, ends, strict=True)
            for line in range(edge.line, end)
            if edge.cell
        }

    def _code(self, text: str, lexer: str, cell: int = 0) -> Block:
        if len(text) > MOST_CHARACTERS or text.count("\n") > MOST_LINES:
            return _too_large(len(text))
        return Block(
            "code",
            lines=[
                Line(number, html, indent, self._source_lines.get((cell, number), 0))
                for number, html, indent in self._lines(text, lexer)
            ],
        )

    def _other(self, data: bytes) -> Iterator[Block]:
        name = posixpath.basename(self.file.name).lower()
        if media_type := _image_type(name, data):
            yield self._figure(data_address(media_type, data), Spot(), "Handed in as a file")
        elif is_pdf(data):
            yield from _pages(data)
        elif len(data) > MOST_CHARACTERS:
            yield _too_large(len(data))
        elif "\0" in (text := decode_text(data)):
            yield Block(
                "note", text=f"This is not text or a picture ({_size_in_words(len(data))})."
            )
        elif not text.strip():
            yield Block("note", text="This file is empty.")
        elif name.endswith((".md", ".markdown")):
            from grader.reports.hand_in.markup import markdown_blocks

            for first, last, html in markdown_blocks(
                self._without_names(text), self._image_in_work
            ):
                yield Block("prose", Spot(lines=(first, last)), html)
        else:
            if name.endswith((".html", ".htm")):
                yield replace(self._prose(Output("html", text), {}), spot=Spot())
            if self.file.is_notebook:
                yield Block("note", text="Jupyter could not open this, so it is shown as text.")
            if name not in _TEXT_ENTRIES:
                yield self._code(text, _lexer_for(posixpath.splitext(name)[1]))

    def _notebook(self, cells: list[SavedCell]) -> Iterator[Section]:
        room = MOST_NOTEBOOK_CHARACTERS
        for index, saved in enumerate(cells):
            if index == MOST_CELLS or room < 0:
                more = f"{len(cells) - index:,} more cells are too many to show."
                yield Section(0, [Block("note", text=more)])
                return
            cell = saved.cell
            texts = [cell.source, *(out.content for out in saved.outputs if out.kind != "image")]
            room -= min(sum(map(len, texts)), MOST_CHARACTERS)
            if cell.kind == "code":
                outputs = () if self.only_code else (*self._outputs(saved), *self._drawn(saved))
                yield Section(
                    cell.number, [self._code(cell.source, "python", cell.number), *outputs]
                )
            elif self.only_code:
                continue
            elif cell.kind == "markdown":
                prose = self._prose(Output("markdown", cell.source), saved.attachments)
                yield Section(cell.number, [prose])
            else:
                yield Section(cell.number, [self._code(cell.source, "text", cell.number)])

    def _outputs(self, saved: SavedCell) -> Iterator[Block]:
        figure, room = 0, MOST_CHARACTERS
        for index, output in enumerate(saved.outputs):
            if room < 0:
                more = len(saved.outputs) - index
                yield Block("note", text=f"{more:,} more outputs are too many to show.")
                return
            room -= max(min(len(output.content), _LONGEST_OUTPUT), 1000)
            if output.kind == "image":
                figure += 1
                yield self._figure(_address(output), Spot(saved.cell.number, figure=figure), _SAVED)
            elif output.kind in ("html", "markdown"):
                block = self._prose(output, {})
                is_blank = not re.search(r"<img|(?:^|>)\s*[^<\s]", block.text)
                yield Block("note", text=_NEEDS_SCRIPT) if is_blank else block
            elif output.kind == "interactive":
                yield Block("note", text=_NEEDS_SCRIPT)
            else:
                text = printable(self.hide(output.content[:_LONGEST_OUTPUT]).rstrip())
                yield Block("error" if output.kind == "error" else "text", text=text)
                if more := len(output.content[_LONGEST_OUTPUT:]):
                    yield Block("note", text=f"{more:,} more characters are too many to show.")

    def _drawn(self, saved: SavedCell) -> Iterator[Block]:
        """Yields what the cell drew in marking, numbered on from the figures that were saved."""
        cell = saved.cell.number
        for figure, png in enumerate(self.work.drawn(self.file, cell), len(saved.figures) + 1):
            if png:
                yield self._figure(
                    data_address("image/png", png), Spot(cell, figure=figure), _DRAWN
                )
            else:
                yield Block("note", text=f"{_DRAWN}. {_LOST}")

    def _prose(self, written: Output, attachments: dict[str, Output]) -> Block:
        # Marking loads these libraries only for a page that has prose on it.
        from grader.reports.hand_in.markup import markdown_html, safe_html

        def find_image(address: str) -> str | None:
            for name, image in attachments.items():
                if unquote(address) == self.hide(f"attachment:{name}") and image.kind == "image":
                    return self._if_room(_address(image))
            return self._image_in_work(address)

        size = len(_INLINE_DATA.sub("", written.content))
        if size > MOST_CHARACTERS or len(written.content) > MOST_IMAGE_BYTES:
            return _too_large(len(written.content))
        render = markdown_html if written.kind == "markdown" else safe_html
        return Block("prose", text=render(self._without_names(written.content), find_image))

    def _without_names(self, markup: str) -> str:
        """Hides names, but not in an inline image, whose letters may spell one by chance."""
        parts = re.split(f"({_INLINE_DATA.pattern})", markup)
        return "".join(
            part if n % 2 else printable(self.hide(part)) for n, part in enumerate(parts)
        )

    def _image_in_work(self, address: str) -> str | None:
        folder, wanted = posixpath.dirname(self.file.path), posixpath.normpath(unquote(address))
        for file in self.work.files:
            path = posixpath.relpath(f"/{file.path}", f"/{folder}")
            if wanted in (path, self.hide(path)):
                data = self.work.read(file) or b""
                if media_type := _image_type(file.name.lower(), data):
                    return self._if_room(data_address(media_type, data))
        return None

    def _if_room(self, address: str) -> str | None:
        size = len(address) * 3 // 4
        if self._image_bytes + size > MOST_IMAGE_BYTES:
            return None
        self._image_bytes += size
        return address

    def _figure(self, address: str, spot: Spot, caption: str) -> Block:
        if not self._if_room(address):
            return _too_large(len(address) * 3 // 4)
        return Block("figure", spot, caption, image=address)


def _too_large(size: int) -> Block:
    return Block("note", text=f"This is too large to show ({_size_in_words(size)}).")


def _pages(data: bytes) -> Iterator[Block]:
    from grader.reports.hand_in.pdf import page_sizes

    count, sizes = page_sizes(data)
    for page, size in enumerate(sizes, 1):
        yield Block("figure", Spot(figure=page), f"Page {page} of {count}", size=size)
    if not count:
        yield Block("note", text="This PDF is damaged, or has a password.")
    elif count > len(sizes):
        yield Block("note", text=f"{count - len(sizes):,} more pages are too many to show.")


def _address(image: Output) -> str:
    if image.media_type == "image/svg+xml":
        return data_address(image.media_type, image.content.encode(errors="replace"))
    return f"data:{image.media_type};base64,{re.sub('[^A-Za-z0-9+/=]+', '', image.content)}"


def _image_type(name: str, data: bytes) -> str:
    if name.endswith(".svg"):  # In an `img`, an SVG runs no script and loads nothing.
        return "image/svg+xml"
    return next((kind for start, kind in _SIGNATURES.items() if re.match(start, data)), "")


@cache
def _lexer_for(suffix: str) -> str:
    lexer = find_lexer_class_for_filename(f"file{suffix}")
    return lexer.aliases[0] if lexer and lexer.aliases else "text"
