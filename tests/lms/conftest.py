import csv
import io
import zipfile

import pytest

from grader.core.results.storage import read_results
from helpers import write, write_scheme
from in_process import Workspace, mark_in_this_process

RIGHT = "def f(n): return n + 1"
LATE = "late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 10% per day}"


class Term(Workspace):
    """A course whose one check is worth 10, run by the real commands. Every name is invented."""

    def __init__(self, folder):
        super().__init__(folder)
        self.set_scheme(LATE)

    def set_scheme(self, top):
        write_scheme(self.folder, RIGHT, "- {id: a, marks: 10, examples: [f(1)]}", top)

    def hand_in(self, *right, wrong=()):
        work = dict.fromkeys(right, RIGHT) | dict.fromkeys(wrong, "def f(n): return n")
        write(self.folder / "class", work)

    def grade(self, *options, status=0):
        return self.run("grade", "scheme.yaml", "class", "--out", "marks", *options, status=status)

    def export(self, book, *options, status=0):
        arguments = "export", "marks", "--gradebook", book, "--out", "filled.csv", *options
        return self.run(*arguments, status=status)

    @property
    def results(self):
        return {result.id: result for result in read_results(self.folder / "marks").submissions}

    @property
    def marks(self):
        return {name: result.score for name, result in self.results.items()}

    @property
    def filled(self):
        return list(csv.reader(io.StringIO((self.folder / "filled.csv").read_text("utf-8-sig"))))

    @property
    def feedback(self):
        """Each page in the zip, by its folder."""
        with zipfile.ZipFile(self.folder / "filled-feedback.zip") as archive:
            return {n.partition("/")[0]: archive.read(n).decode() for n in archive.namelist()}


@pytest.fixture
def term(tmp_path, monkeypatch, sandbox):
    mark_in_this_process(monkeypatch, sandbox)
    monkeypatch.chdir(tmp_path)
    return Term(tmp_path)
