import csv
import io
import zipfile

import pytest
from click.testing import CliRunner

from grader.checks.context import Context
from grader.commands.cli.main import cli
from grader.core.results.storage import read_results
from grader.marking.executors.pool import LocalPool
from grader.marking.marker import mark
from helpers import write, write_scheme

RIGHT = "def f(n): return n + 1"
LATE = "late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 10% per day}"


class Term:
    """A course whose one check is worth 10, run by the real commands. Every name is invented."""

    def __init__(self, folder):
        self.folder = folder
        self.set_scheme(LATE)

    def set_scheme(self, top):
        write_scheme(self.folder, RIGHT, "- {id: a, marks: 10, examples: [f(1)]}", top)

    def hand_in(self, *right, wrong=()):
        work = dict.fromkeys(right, RIGHT) | dict.fromkeys(wrong, "def f(n): return n")
        write(self.folder / "class", work)

    def write(self, name, content):
        write(self.folder, {name: content})

    def run(self, *arguments, status):
        done = CliRunner().invoke(cli, arguments)
        assert done.exit_code == status, done.output
        return done.output

    def grade(self, *options, status=0):
        return self.run("grade", "scheme.yaml", "class", "--out", "marks", *options, status=status)

    def export(self, book, *options, status=0):
        arguments = "export", "marks", "--gradebook", book, "--out", "filled.csv", *options
        return self.run(*arguments, status=status)

    @property
    def results(self):
        return {each.id: each for each in read_results(self.folder / "marks").submissions}

    @property
    def marks(self):
        return {name: each.score for name, each in self.results.items()}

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
    def mark_here(_, job, submissions):
        context = Context(job.plan, job.folder, sandbox)
        return (mark(each, context) for each in submissions)

    monkeypatch.setattr(LocalPool, "mark", mark_here)
    monkeypatch.setattr(LocalPool, "warm_up", lambda _: None)
    monkeypatch.chdir(tmp_path)
    return Term(tmp_path)
