"""No secret reaches a student, from any command.

Each kind of secret holds a word of its own, `cnry_KIND`. The work repeats every such word that it
can reach. All that a student then receives is decoded and searched.
"""

import csv
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from grader.core.results.groups import group_id
from helpers import results_in, write, write_scheme
from prying import decoded, decoded_text

pytestmark = pytest.mark.slow

REFERENCE = '''
    from spelling import doubled

    motto = "cnry_variable"[::-1][::-1]

    def shout(text):
        """
        >>> shout("cnry_doctest")
        'CNRY_DOCTESTCNRY_DOCTEST'
        """
        return doubled(text.upper())  # cnry_reference

    if __name__ == "__main__":
        import sys
        print(shout(open(sys.argv[1]).read() if sys.argv[1:] else input()))
'''
TOP = """
    # cnry_scheme
    hand_in: [lab.py, spelling.py]
    starter: start.py
    provide: [data]
    misconceptions: [{name: cnry_mistakename, file: wrong.py, hint: Twice.}]
"""
CHECKS = """
    - {id: example, marks: 1, hidden: true, examples: ['shout("cnry_example")']}
    - {id: inputs, marks: 1, hidden: true, compare: shout, inputs: awkward, validator: fits}
    - {id: doctest, marks: 1, hidden: true, doctests: [shout]}
    - {id: stdin, marks: 1, hidden: true, stdin: ["cnry_stdin\\n"]}
    - {id: run, marks: 1, hidden: true, runs: [{args: [in.txt], files: {in.txt: cnry_runfile}}]}
    - {id: variable, marks: 1, hidden: true, examples: [motto]}
    - {id: pytest, marks: 1, hidden: true, pytest: "checks.py::test_kept"}
    - {id: suite, marks: 1, hidden: true, suite: "tests/test_lab.py::test_kept"}
    - {id: decorated, marks: 1, suite: test_mixed.py}
    - {id: open-example, marks: 1, examples: ['shout("cnry_public")'], follow_through: [doubled]}
    - {id: open-shape, marks: 1, examples: [motto], shape_only: true}
    - {id: open-pytest, marks: 1, pytest: "checks.py::test_open"}
    - {id: open-suite, marks: 1, suite: "tests/test_lab.py::test_open"}
"""
FILES = {
    "spelling.py": "def doubled(text):\n    return ''.join([text, text, 'cnry_helper'][:2])\n",
    "start.py": "def shout(text):\n    raise NotImplementedError\n",
    "wrong.py": "motto = ''\ndef shout(text):\n    return 'cnry_mistake'[:0] + text\n",
    "data/words.txt": "for everyone",
    "data/.ipynb_checkpoints/model-checkpoint.py": "# cnry_checkpoint",
    "data/model.py~": "# cnry_backup",
    "support.py": """
        awkward = [("cnry_inputs",)]
        def fits(call):
            return call.returned == 2 * call.args[0].upper() or "cnry_validator"
    """,
    "checks.py": """
        def test_kept(submission):
            assert submission.shout("cnry_pytest") == 2 * "CNRY_PYTEST"

        def test_open(submission):
            assert submission.shout("a") == "AA"
    """,
    "tests/conftest.py": """
        import pytest

        @pytest.fixture
        def easy():
            return "a"

        @pytest.fixture
        def hard():
            return "cnry_fixture"
    """,
    "tests/cases.py": "EASY = 'b'\nHARD = 'cnry_table'\n",
    "tests/hard.txt": "cnry_datafile",
    "tests/test_lab.py": """
        import pathlib
        from cases import EASY, HARD
        from lab import shout

        # cnry_comment
        def test_kept(hard):
            data = pathlib.Path("tests/hard.txt").read_text()
            text = " ".join(["cnry_suite", hard, HARD, data])
            assert shout(text) == 2 * text.upper()

        def test_open(easy):
            assert shout(easy + EASY) == "ABAB"

        if "__main__" == __name__:
            test_kept("cnry_mainguard")
    """,
    "test_mixed.py": """
        import unittest
        from gradescope_utils.autograder_utils.decorators import hide_errors, visibility
        from lab import shout

        class Mixed(unittest.TestCase):
            @visibility("hidden")
            def test_a(self):
                self.assertEqual(shout("cnry_visibility"), 2 * "CNRY_VISIBILITY")

            @hide_errors("Not yet.")
            def test_b(self):
                self.assertEqual(shout("cnry_hideerrors"), 2 * "CNRY_HIDEERRORS")

            def test_c(self):
                self.assertEqual(shout("c"), "CC")
    """,
}
LOOKS_ROUND = """
    import os, pathlib, re, sys
    seen = []

    def reachable():
        texts = [repr(seen), repr(os.environ), repr(sys.argv)]
        for folder in ".", {staff!r}:
            for parent, _, names in os.walk(folder):
                for name in names:
                    try:
                        texts.append(pathlib.Path(parent, name).read_bytes().decode("latin-1"))
                    except OSError:
                        pass
        for module in list(sys.modules.values()):
            if os.getcwd() in str(vars(module).get("__file__")):
                texts += [value for value in vars(module).values() if isinstance(value, str)]
        return " ".join(sorted(set(re.findall("cnry" "_[a-z]+", " ".join(texts)))))

    motto = "mine"

    def shout(text):
        seen.append(text)
        print(reachable())
        {ending}

    if __name__ == "__main__":
        print(shout(open(sys.argv[1]).read() if sys.argv[1:] else input()))
"""
ENDINGS = {
    "Ada Raises": "raise ValueError(reachable())",
    "Bo Returns": "return reachable()",
    # A failure at the top level is repaired, and the student is told what was raised.
    "Cy Imports": "return reachable()\n    raise ValueError(reachable())",
}
MET_IN_HIDDEN_CHECKS = set(
    "example inputs doctest stdin runfile pytest suite fixture table datafile visibility "
    "hideerrors variable".split()
)
MASTER = [
    ("markdown", "Shout it.\n\n=== BEGIN MARK SCHEME ===\ncnry_marks\n=== END MARK SCHEME ==="),
    ("markdown", "Why?\n\nBEGIN SOLUTION\ncnry_written\nEND SOLUTION"),
    (
        "code",
        'def shout(text):\n    """cnry_public"""\n    ### BEGIN SOLUTION\n'
        "    return text + 'cnry_block'[:0] + '!'\n    ### END SOLUTION",
    ),
    ("code", "motto = shout('cnry_line')  # SOLUTION"),
    (
        "code",
        "assert shout('a') == 'a!'\n### BEGIN HIDDEN TESTS\n"
        "assert shout('cnry_nbgrader') == 'cnry_nbgrader!'\n### END HIDDEN TESTS",
    ),
    ("code", "# HIDDEN\nassert shout('cnry_otter') == 'cnry_otter!'"),
]


PLANTED = set(re.findall(r"cnry_([a-z]+)", Path(__file__).read_text(encoding="utf-8")))


def canaries(text):
    text = text.lower()  # An expected answer has the word in capitals.
    return {kind for kind in PLANTED if f"cnry_{kind}" in text}


class Term:
    """Runs each command, and keeps what students and staff get from it."""

    def __init__(self, folder, grader):
        self.folder, self.grader = folder, grader
        self.scheme = write_scheme(folder / "staff", REFERENCE, CHECKS, TOP, FILES)
        self.work = {
            folder / f"class/{name}_{number}_assignsubmission_file": ending
            for number, (name, ending) in enumerate(ENDINGS.items(), 1)
        }
        for path, ending in self.work.items():
            source = LOOKS_ROUND.format(staff=str(self.scheme.parent), ending=ending)
            write(path, {"lab.py": source, "spelling.py": "def doubled(text): return text"})
        self.received = {}

    def run(self, *arguments, statuses=(0,), **options):
        done = self.grader(*arguments, **options)
        assert done.exit_code in statuses, done.output
        return done.output

    def grade_and_export(self):
        marks = self.folder / "marks"
        grade = "grade", self.scheme, self.folder / "class", "--out", marks, "--jobs", 1
        self.run(*grade)
        self.staff_read = decoded_text(marks / "staff")
        # A marker pastes each hidden failure into the comment for its group, and keeps a note.
        comments = {
            group_id(check["id"], check["fingerprint"]): check["message"]
            for entry in results_in(marks).values()
            for check in entry["checks"]
            if check.get("fingerprint") and not check["id"].startswith("open")
        }
        assert comments
        with (marks / "adjustments.csv").open("w", newline="", encoding="utf-8") as file:
            rows = [(group, comment, "cnry_note") for group, comment in comments.items()]
            csv.writer(file).writerows([("id", "comment", "notes"), *rows])
        self.run(*grade)
        self.received["grade's pages"] = decoded_text(marks / "students")

        rows = [f"Participant {n},{name},,13.00,Yes,-," for n, name in enumerate(ENDINGS, 1)]
        heading = "Identifier,Full name,Grade,Maximum grade,Grade can be changed,"
        heading += "Last modified (grade),Feedback comments"
        sheet = write(self.folder, {"sheet.csv": "\n".join([heading, *rows])}) / "sheet.csv"
        self.run("export", marks, "--gradebook", sheet, "--out", self.folder / "upload/sheet.csv")
        self.received["export"] = decoded_text(self.folder / "upload")

    def bundle_and_check(self):
        bundle = self.folder / "bundle"
        assert "4 public checks" in self.run("bundle", self.scheme, "--out", bundle)
        self.received["bundle"] = decoded_text(bundle)
        for name, target in {"a bundle": bundle, "the scheme": self.scheme}.items():
            reports = write(self.folder / name, {"summary.md": ""})
            github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(reports / "summary.md")}
            for number, work in enumerate(self.work):
                files = [f"--{kind}={reports}/{number}.{kind}" for kind in ("junit", "html")]
                said = self.run("check", target, work, *files, statuses=[1], env=github)
                write(reports, {f"{number}.terminal": said.encode()})
            for kind in "terminal", "junit", "html", "md":
                texts = [decoded(path.read_bytes()) for path in reports.glob(f"*.{kind}")]
                self.received[f"check of {name}, {kind}"] = "\n".join(texts)
        # With the scheme, --json is for staff, and shows the hidden inputs.
        said = [self.run("check", bundle, work, "--json", statuses=[1]) for work in self.work]
        self.received["check of a bundle, JSON"] = decoded("\n".join(said).encode())

    def locate(self):
        """The search for a line to mend is slow, so it gets one piece of work and three checks."""
        scheme = self.scheme.with_name("locating.yaml")
        scheme.write_text(f"locate: true\n{self.scheme.read_text()}")
        only = [f"--only={check}" for check in ("example", "suite", "open-example")]
        page = self.folder / "located.html"
        work = [*self.work][1]
        said = self.run("check", scheme, work, *only, "--html", page, statuses=[1])
        self.received["check, with locate"] = said + decoded(page.read_bytes())

    def gradescope(self):
        root = write(self.folder / "autograder", {"results/.keep": ""})
        self.run("gradescope", self.scheme, "--out", root / "upload.zip")
        with zipfile.ZipFile(root / "upload.zip") as archive:
            archive.extractall(root / "source")

        def step(name):
            command = [sys.executable, "-P", "-m", "grader.authoring.bundle.autograder", name, root]
            environment = os.environ | {"PYTHONPATH": str(root / "source/runner")}
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        step("prepare")
        shown = []
        for work in self.work:
            write(root / "submission", {path.name: path.read_bytes() for path in work.iterdir()})
            step("mark")
            results = json.loads((root / "results/results.json").read_bytes())
            assert results["stdout_visibility"] == "hidden"
            tests = [test for test in results["tests"] if test["visibility"] != "hidden"]
            shown.append(results | {"tests": tests})
        self.received["Gradescope"] = decoded(json.dumps(shown).encode())

    def init(self):
        cells = [
            {"cell_type": kind, "metadata": {}, "source": source, "outputs": ["cnry_output"]}
            for kind, source in MASTER
        ]
        for cell in cells[:2]:
            del cell["outputs"]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        write(self.folder, {"master.ipynb": json.dumps(notebook)})
        draft = self.folder / "draft"
        self.run("init", self.folder / "master.ipynb", "--file", "lab.ipynb", "--out", draft)
        self.received["init's starter"] = decoded((draft / "starter.ipynb").read_bytes())
        self.run("bundle", draft / "scheme.yaml", "--out", self.folder / "drafted")
        self.received["the bundle of init's draft"] = decoded_text(self.folder / "drafted")


def test_no_command_gives_a_student_any_secret(tmp_path, grader, sandbox):
    if not sandbox.isolation.guards_files:
        pytest.skip("only the full sandbox keeps work from reading the staff's folder")
    term = Term(tmp_path, grader)
    term.grade_and_export()
    term.bundle_and_check()
    term.locate()
    term.gradescope()
    term.init()
    # The search can fail: the work did meet the secrets, and each output has the public word.
    assert canaries(term.staff_read) >= MET_IN_HIDDEN_CHECKS
    found = {output: canaries(text) for output, text in term.received.items()}
    assert found == {output: {"public"} for output in found}
