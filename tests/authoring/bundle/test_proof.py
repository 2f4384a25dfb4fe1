"""`bundle` refuses to hand out an answer or a hidden case, and lets honest material through."""

import base64
import gzip
import io
import json
import marshal
import pickle
import tarfile
import textwrap
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.authoring.bundle.selection import Selector
from grader.authoring.bundle.unpacking import layers_of
from grader.authoring.bundle.writing import prove_bundle
from grader.core.errors import InputError
from grader.planning.load import load_scheme
from grader.planning.observation import ObservingSandbox
from helpers import write, write_scheme, zipped
from prying import decoded_text

pytestmark = pytest.mark.slow

HELPER = """
def words_of(text):
    cleaned = "".join(c if c.isalpha() else " " for c in text.lower())
    return [word for word in cleaned.split() if word]
"""
ANSWER = """
def commonest(text):
    counts = {}
    for word in words_of(text):
        counts[word] = counts.get(word, 0) + 1
    best = max(counts.values())
    return min(word for word in counts if counts[word] == best)
"""
DOCTEST = '''
def scaled(n):
    """
    >>> scaled(3)
    21
    """
    return 7 * n + n % 3
'''
MODEL = HELPER + ANSWER
RENAMED = (
    MODEL.replace("counts", "tally")
    .replace("best", "top")
    .replace("(text):\n    t", "(text: str) -> str:\n    'Doc.'\n    print(text)  # TODO\n    t")
)
STUB = HELPER + "def commonest(text):\n    raise NotImplementedError\n"
BUGGY = MODEL.replace("min(", "max(")
CHECKS = """
    - {id: shown, marks: 1, examples: ['commonest("b a") == "a"']}
    - {id: kept, marks: 1, hidden: true, examples: ['commonest("zq81k heron heron")']}
"""


def notebook(*cells):
    stored = [
        {"cell_type": kind, "metadata": {}, "source": text.splitlines(True), "outputs": []}
        for kind, text in cells
    ]
    return json.dumps({"cells": stored, "metadata": {}, "nbformat": 4}).encode()


def tarred(data):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:xz") as archive:
        entry = tarfile.TarInfo("inner")
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


ENCODINGS = {
    "zip": lambda data: zipped({"old/a.py": data}),
    "tar.xz": tarred,
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "base64": base64.b64encode,
    "wrapped base64": lambda data: b"Attached:\n" + base64.encodebytes(data) + b"\nRegards\n",
    "base64 in JSON": lambda data: json.dumps({"a": base64.b64encode(data).decode()}).encode(),
    "hex": lambda data: data.hex().encode(),
}


@given(st.lists(st.sampled_from(sorted(ENCODINGS)), max_size=3))
def test_text_is_found_under_any_stack_of_encodings(stack):
    data = MODEL.encode()
    for name in stack:
        data = ENCODINGS[name](data)
    assert any(MODEL in layer.text for layer in layers_of("file", data))


@given(st.sampled_from(sorted(ENCODINGS)), st.integers(0, 300), st.binary(max_size=20))
def test_a_damaged_file_is_searched_as_far_as_it_goes(name, length, noise):
    data = ENCODINGS[name](MODEL.encode())
    data = data[:length] + noise + data[length + 5 :]
    assert next(layers_of("file", data)).data == data


@pytest.fixture(scope="module")
def proof(tmp_path_factory):
    """What a scheme with a given helper, a hidden example and a hidden doctest is proved by."""
    checks = CHECKS + "    - {id: docs, marks: 1, hidden: true, doctests: [scaled]}"
    folder = tmp_path_factory.mktemp("staff")
    scheme = write_scheme(folder, MODEL + DOCTEST, checks, "starter: s.py", {"s.py": STUB})
    with ObservingSandbox() as sandbox:
        return Selector(load_scheme(scheme), sandbox).proof


PDF = (
    b"%PDF-1.4\nstream\n"
    + zlib.compress(b"BT /F1 9 Tf [(zq8)20(1k)-333(heron)-333(heron)]TJ ET")
    + b"endstream"
)
LEAKS = {
    "renamed": (RENAMED.encode(), "the reference"),
    "one function": (ANSWER.replace("commonest", "oracle").encode(), "the reference"),
    "UTF-16": (RENAMED.encode("utf-16"), "the reference"),
    "in an archive": (zipped({"a.tar.xz": tarred(RENAMED.encode())}), "the reference"),
    "commented out": (textwrap.indent(ANSWER, "# ").encode(), "the reference"),
    "Markdown": (f"Like so:\n\n```python{RENAMED}```\n".encode(), "the reference"),
    "a page": (f"<pre>{ANSWER.replace('for', '<b>for</b>')}</pre>".encode(), "the reference"),
    "notebook": (notebook(("markdown", "# Hi"), ("code", RENAMED)), "the reference"),
    "compiled": (marshal.dumps(compile(MODEL + DOCTEST, "", "exec")), "the reference"),
    "a case as a call": (b"Try commonest( 'zq81k heron heron' ).", "hidden check `kept`"),
    "a short function": (b"times = lambda k: 7 * k + k % 3", "the reference's `scaled`"),
    "a pickle": (pickle.dumps([RENAMED.lstrip()]), "the reference"),
    "a case in base64": (base64.b64encode(b"zq81k heron heron"), "hidden check `kept`"),
    "a case as data": (b"text,word\nzq81k heron heron,heron\n", "hidden check `kept`"),
    "a case in a PDF": (PDF, "hidden check `kept`"),
    "a marked test": (
        b"### BEGIN HIDDEN TESTS\nassert other(1) == 2\n### END HIDDEN TESTS",
        "marked as hidden",
    ),
    "a marked line": (b"best = max(counts.values())  # SOLUTION", "marked as the solution"),
    "a doctest": (b"For example:\n\n    >>> scaled( 3 )\n    21\n", "doctest of the hidden check"),
}
HONEST = {
    "the given helper": HELPER.encode(),
    "emptied markers": b"def f():\n    # BEGIN SOLUTION\n    return 0\n    # END SOLUTION\n",
    "a public case": b'commonest("b a") is "a", and a heron is a bird.',
    "another function": b"def longest(text):\n    return max(words_of(text), key=len)\n",
    "another example": b">>> scaled(4)\n28\n",
    "numbers": "\n".join(f"{n},{7 * n}" for n in range(1000)).encode(),
    "a picture": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20,
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_file_that_holds_a_secret_is_refused(proof, name):
    data, what = LEAKS[name]
    with pytest.raises(InputError, match=f"students would get .*{what}.* in given"):
        proof.require_no_leak({"given": data})


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_file_is_let_through(proof, name):
    assert proof.leak_in_check({"given": HONEST[name]}) is None


BLANK = MODEL.replace("max(counts.values())", "...")


@pytest.mark.parametrize(
    ("starter", "top", "refused"),
    [
        (STUB, "", False),
        (BLANK, "", False),
        (RENAMED, "", True),
        (STUB + textwrap.indent(ANSWER, "# "), "", True),
        (BUGGY, "", True),
        (BUGGY, "misconceptions: [{name: bug, file: s.py, hint: Ties.}]", False),
    ],
    ids=["given helper", "a blank", "renamed", "commented out", "nearly right", "debugging"],
)
def test_a_starter_must_leave_something_to_write(tmp_path, starter, top, refused):
    scheme = write_scheme(tmp_path, MODEL, CHECKS, f"starter: s.py\n{top}", {"s.py": starter})
    if refused:
        with pytest.raises(InputError, match="students would get the reference"):
            prove_bundle(load_scheme(scheme), tmp_path / "out")
    else:
        proved = prove_bundle(load_scheme(scheme), tmp_path / "out")
        assert proved.course_files["lab.py"].decode() == starter.lstrip()


def test_a_starter_that_earns_hidden_marks_is_named(make):
    done = make(CHECKS, {"s.py": BUGGY}, "starter: s.py", MODEL, ["--similar-starter"])
    assert done.exit_code == 0, done.output
    assert "The starter, s.py, earns 1 of 1 on the hidden check `kept`." in done.stdout


def test_a_notebook_starter_for_a_script_leaves_its_text_behind(make, tmp_path):
    files = {"s.ipynb": notebook(("markdown", f"```python{ANSWER}```"), ("code", STUB))}
    assert make(CHECKS, files, "starter: s.ipynb", MODEL).exit_code == 0
    assert "counts.get" not in decoded_text(tmp_path / "out", leaving_out="grader.zip")


def test_a_hint_is_searched_too(make):
    checks = CHECKS.replace("shown,", "shown, hint: Try zq81k heron heron.,")
    assert "hidden check `kept`" in make(checks, reference=MODEL).stderr


def test_backups_and_the_data_of_hidden_cases_stay_with_staff(make, tmp_path):
    kept = ".ipynb_checkpoints/a-checkpoint.py", "a.py~", "#a.py#", ".a.py.swp", "a.txt.bak"
    files = {f"data/{name}": "LEFT-BEHIND" for name in (*kept, "hard.txt")}
    files |= {"data/easy.txt": "606017", "data/spare.txt": "x"}
    checks = """
        - {id: a, marks: 1, examples: ['size("data/easy.txt", 1)']}
        - {id: b, marks: 1, hidden: true, examples: ['size("data/hard.txt", 606017)']}
        - {id: c, marks: 1, hidden: true, examples: ['size("data/easy.txt", 2)']}
    """
    reference = "def size(path, n):\n    return len(open(path).read()) * n\n"
    done = make(checks, files, "provide: [data]", reference)
    assert "data/hard.txt is left out: only hidden checks use it" in done.stdout, done.output
    assert {path.name for path in (tmp_path / "out/data").iterdir()} == {"easy.txt", "spare.txt"}
    assert "LEFT-BEHIND" not in decoded_text(tmp_path / "out", leaving_out="grader.zip")


def test_what_staff_left_in_the_last_bundle_is_searched(make, tmp_path):
    def again(files):
        write(tmp_path / "out", files)
        return make(CHECKS, reference=MODEL)

    assert again({}).exit_code == 0
    assert again({"notes.md": "Due on Friday."}).exit_code == 0
    assert "Move it out of the bundle" in again({"notes.md": RENAMED}).stderr
    assert "backup" in again({"notes.md": "", "lab.py~": ""}).stderr
