"""A hand-in with a file of each kind, some of it with markup that must have no effect."""

import base64
import io
import json

from PIL import Image

HOSTILE = (
    "<script>document.title = 'run'</script><style>body { display: none }</style>"
    '<img src="https://example.invalid/seen.png" onerror="document.title = 1">'
    '<a href="javascript:alert(1)" data-key="n">one</a> <a href="#history">two</a>'
    '<p style="position: fixed" id="total" class="criterion" hidden>Shown all the same</p>'
    '<iframe src="https://example.invalid"></iframe><form><button>Go</button></form>'
)


def picture(colour="teal", kind="PNG", **options):
    data = io.BytesIO()
    Image.new("RGB", (320, 200), colour).save(data, kind, **options)
    return data.getvalue()


def cell(kind, source, *outputs, **metadata):
    return {"cell_type": kind, "source": source, "outputs": outputs, "metadata": metadata}


def shown(media_type, content):
    return {"output_type": "display_data", "data": {media_type: content, "text/plain": "<object>"}}


def notebook(code, first=(), colour="teal"):
    figure = shown("image/png", base64.b64encode(picture(colour)).decode())
    table = shown("text/html", f"<table><tr><td>4.25</td></tr></table>{HOSTILE}")
    progress = {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[31mdone\x1b[0m"]}
    cells = [
        *first,
        cell("markdown", "# Lab\n" + HOSTILE),
        cell("code", f"%precision 2\n{code}", progress),
        cell("markdown", "## Question 1: why\nThe *median* suits, as $\\frac{a}{b} < c$."),
        cell("code", "x = 1", table, figure),
        cell("markdown", "## Question 10\n$$\\href{javascript:1}{x} \\style{color:red}{y}$$"),
    ]
    return json.dumps({"nbformat": 4, "cells": cells})


def hand_in(lab):
    """Makes Bob's work a notebook among other files, and ties the criteria to them."""
    code = lab.folder / "class/bob/lab.py"
    files = {
        "lab.ipynb": notebook(code.read_text("utf-8")).encode(),
        "README.md": f"# Design\n\nIt is *layered*.\n\n![](docs/plan.png)\n\n{HOSTILE}".encode(),
        "docs/plan.png": picture("navy"),
        "docs/report.pdf": picture(
            "grey", "PDF", save_all=True, append_images=[Image.new("L", (9, 9))]
        ),
        "docs/broken.pdf": b"%PDF-1.4 and no more",
        "data.csv": b"1,2\n" * 100_000,
        "model.bin": bytes(range(256)),
    }
    code.unlink()
    folder = code.parent / "my project"
    (folder / "docs").mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    lab.edit(
        "staff/scheme.yaml", "title: Style", "title: Style\n    cells: [Question 1, Question 2]"
    )
    lab.edit("staff/scheme.yaml", "Design, marks: 3", "Design, marks: 3, file: readme.md")
    lab.grade()
