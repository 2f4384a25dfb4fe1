import shutil

import pytest
from click.testing import CliRunner

from grader.commands.cli.main import cli
from helpers import write, write_scheme

REFERENCE = """
    def double(n):
        return n + n  # REFERENCE-ONLY

    def halves(n):
        return [n // 2, n - n // 2]
"""
CHECKS = """
    - id: examples
      title: Doubles small numbers
      marks: 2
      examples:
        - double(1) == 2
        - double(3) == 6
      hint: Twice, not squared.
    - {id: any, marks: 3, compare: double, inputs: numbers, partial: true}
    - {id: sums, marks: 1, examples: [halves(5)], validator: adds_up, needs: [examples]}
    - {id: public-test, marks: 1, pytest: "checks.py::test_zero"}
    - {id: oracle, title: Agrees with the model, marks: 2, pytest: "checks.py::test_model"}
    - {id: SECRET-ID, title: SECRET-TITLE, marks: 1, hidden: true, examples: [double(987654)]}
    - {id: secret-inputs, marks: 1, hidden: true, compare: double, inputs: awkward}
    - {id: secret-test, marks: 1, hidden: true, pytest: "checks.py::test_secret"}
"""
TOP = """
    handout: task.md
    starter: start.py
    manual: [{id: style, title: Style, marks: 3}]
    misconceptions: [{name: SECRET-NAME, file: squares.py, hint: That squares it.}]
"""
FILES = {
    "task.md": "Double it.\n",
    "start.py": "def double(n):\n    raise NotImplementedError\n",
    "squares.py": "def double(n):\n    return n * n  # MISCONCEPTION-ONLY\n",
    "support.py": '''
        """SECRET-DOCSTRING"""
        numbers = [(0,), (2,), (5,), (-4,)]
        # SECRET-COMMENT
        awkward = [(876543,)]

        def adds_up(call):
            return sum(call.returned) == call.args[0]
    ''',
    "checks.py": """
        def test_zero(submission):
            assert submission.double(0) == 0

        def test_model(submission, reference):
            assert submission.double(7) == reference.double(7)

        def test_secret(submission):
            assert submission.double(765432) == 1530864
    """,
}


@pytest.fixture(autouse=True)
def not_on_github(monkeypatch):
    for name in "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "NO_COLOR":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def grader():
    """The command, in this process, which is several times cheaper."""
    return lambda *arguments, **options: CliRunner().invoke(cli, [*map(str, arguments)], **options)


@pytest.fixture(scope="session")
def scheme(tmp_path_factory):
    return write_scheme(tmp_path_factory.mktemp("staff"), REFERENCE, CHECKS, TOP, FILES)


@pytest.fixture(scope="session")
def made(tmp_path_factory, scheme, grader):
    """A bundle whose staff folder is gone, and what `bundle` said."""
    folder = tmp_path_factory.mktemp("made")
    staff = shutil.copytree(scheme.parent, folder / "staff")
    options = "--ci", "github", "--ci", "gitlab"
    done = grader("bundle", staff / scheme.name, "--out", folder / "lab", *options)
    assert done.exit_code == 0, done.output
    shutil.rmtree(staff)
    return folder / "lab", done.stdout


@pytest.fixture
def bundle(made, tmp_path, monkeypatch):
    """A student's own copy, as the current folder."""
    folder = shutil.copytree(made[0], tmp_path / "home/lab")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def answers():
    halves = "def halves(n):\n    return [1, n - 1]\n"
    return {
        "right": f"def double(n):\n    return 2 * n\n{halves}",
        "wrong": f"def double(n):\n    return n * n\n{halves}",
    }


@pytest.fixture
def check(bundle, grader):
    """Saves lab.py in the bundle, and checks it."""

    def run(source, *arguments, **options):
        write(bundle, {"lab.py": source})
        return grader("check", bundle, *arguments, **options)

    return run


@pytest.fixture
def make(tmp_path, grader):
    """Bundles a scheme for `double` into `tmp_path / "out"`."""

    def run(checks, files=None, top="", reference="def double(n):\n    return n + n\n", options=()):
        scheme = write_scheme(tmp_path / "staff", reference, checks, top, files)
        return grader("bundle", scheme, "--out", tmp_path / "out", *options)

    return run
