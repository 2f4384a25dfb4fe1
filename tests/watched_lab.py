import pickle

import pytest
from click.testing import CliRunner

from grader.checks.context import Context
from grader.commands.cli.main import cli
from grader.core.results.storage import read_results
from grader.marking import marker
from grader.marking.executors import pool
from helpers import write, write_scheme

REFERENCE = "def double(n): return 2 * n\ndef half(n): return n // 2\n"
CHECKS = """
- {id: doubles, marks: 6, examples: [double(2), double(3)]}
- {id: halves, marks: 4, examples: [half(8)]}
"""
CLASS = {
    "ann/lab.py": REFERENCE,
    "bob/lab.py": "def double(n): return n * n\ndef half(n): return n // 2\n",
    "007/lab.py": "def double(n): return n ** 2\ndef half(n): return 4\n",
}


class Lab:
    """A small class, marked by the real command, but in this process so that it can be watched."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.staff, self.work = folder / "staff", write(folder / "class", CLASS)
        self.ran = []
        self.set_scheme()

    def set_scheme(self, checks=CHECKS, top="", files=None):
        self.scheme = write_scheme(self.staff, REFERENCE, checks, top, files)

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def adjust(self, text):
        self.out.mkdir(exist_ok=True)
        write(self.out, {"adjustments.csv": text})

    def grade(self, *options, status=0):
        self.ran.clear()
        arguments = ["grade", self.scheme, self.work, "--out", self.out, *options]
        done = CliRunner().invoke(cli, list(map(str, arguments)))
        assert done.exit_code == status, done.output
        return done.output

    @property
    def results(self):
        return read_results(self.out)

    @property
    def marks(self):
        return {each.id: each.score for each in self.results.submissions}

    def __getitem__(self, submission_id):
        return next(each for each in self.results.submissions if each.id == submission_id)

    def page(self, name):
        return (self.out / f"{name}.html").read_text(encoding="utf-8")


@pytest.fixture
def lab(tmp_path, monkeypatch, sandbox):
    lab, run_check, current = Lab(tmp_path), marker.run_check, []

    def watched(check, program, context):
        lab.ran.append((current[-1], check.spec.id))
        return run_check(check, program, context)

    def mark_here(_, job, submissions):
        context = Context(job.plan, job.folder, sandbox)
        for submission in submissions:
            current.append(submission.id)
            yield pickle.loads(pickle.dumps(marker.mark(submission, context)))

    monkeypatch.setattr(marker, "run_check", watched)
    monkeypatch.setattr(pool.LocalPool, "mark", mark_here)
    monkeypatch.setattr(pool.LocalPool, "warm_up", lambda _: None)
    return lab
