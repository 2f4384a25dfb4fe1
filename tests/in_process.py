"""Runs the real commands in the tests' own process, which spares each the start of a pool."""

from click.testing import CliRunner

from grader.checks.context import Context
from grader.commands.cli.main import cli
from grader.marking.executors.pool import LocalPool
from grader.marking.figures import with_figures
from grader.marking.marker import mark
from helpers import write


def mark_in_this_process(monkeypatch, sandbox):
    def mark_here(_, job, submissions):
        context = Context(job.plan, job.folder, sandbox)
        return (with_figures(mark(work, context), work, context) for work in submissions)

    monkeypatch.setattr(LocalPool, "mark", mark_here)
    monkeypatch.setattr(LocalPool, "warm_up", lambda _: None)


class Workspace:
    """A folder with a course in it, whose marks go to `marks`."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "marks"

    def run(self, *arguments, status=0):
        done = CliRunner().invoke(cli, list(map(str, arguments)))
        assert done.exit_code == status and "Traceback" not in done.output, done.output
        return done.output

    def write(self, name, content):
        write(self.folder, {name: content})

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
