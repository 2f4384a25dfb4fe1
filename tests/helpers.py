"""What the tests share: small assignments made on the spot, and the real command."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from textwrap import dedent, indent

import msgspec
import pytest

from grader.checks.context import Context
from grader.core.results.storage import to_json
from grader.languages.api import Submission
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan

ROOT = Path(__file__).resolve().parents[1]
GRADER = [sys.executable, "-m", "grader"]


def write(folder, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
    return folder


def as_bytes(content):
    return content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def write_scheme(folder, reference, checks, top="", files=None):
    """A scheme for `lab.py`. `top` is more top-level YAML; a `support.py` is named by itself."""
    files = files or {}
    support = "support: support.py\n" * ("support.py" in files)
    head = f"format: 1\ntitle: Lab\nfile: lab.py\nreference: model.py\n{support}{dedent(top)}\n"
    scheme = f"{head}checks:\n{indent(dedent(checks).strip(), '  ')}\n"
    write(folder, {"model.py": reference, "scheme.yaml": scheme.encode(), **files})
    return folder / "scheme.yaml"


class Course:
    """A planned scheme that marks submissions in this process."""

    def __init__(self, scheme, sandbox):
        source = load_scheme(scheme)
        self.plan = make_plan(source, sandbox)
        self.context = Context(self.plan, source.folder, sandbox)

    def mark(self, work):
        """`work` is the source of the file that the scheme asks for, or a mapping of files."""
        files = work if isinstance(work, dict) else {self.plan.scheme.file: work}
        files = {name: as_bytes(content) for name, content in files.items()}
        result = mark(Submission("student", files), self.context)
        # Every test that marks anything thereby shows that its result can be read back.
        stored = to_json(result)
        assert to_json(msgspec.json.decode(stored, type=type(result))) == stored
        return result

    def check(self, work):
        """The result of the first check."""
        return self.mark(work).checks[0]


def run_grader(*arguments, cwd=None, env=None):
    command = [*GRADER, *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, env=environment)


def results_in(out):
    """The entries of results.json, by id."""
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    return {each["id"]: each for each in results["submissions"]}


def scores(entry):
    return {check["id"]: check["score"] for check in entry["checks"]}


def unavailable(reason):
    """Skips, except in CI, which installs every tool."""
    (pytest.fail if os.environ.get("GRADER_TESTS_NEED_TOOLS") else pytest.skip)(reason)


def tool(name):
    return shutil.which(name) or unavailable(f"{name} is not on the PATH")
