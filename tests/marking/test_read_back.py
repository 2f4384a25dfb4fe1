"""Whatever `grade` writes reads back, for every kind of check and every outcome."""

import json

import pytest

from grader.core.results.storage import read_results, to_json
from helpers import run_grader, write, write_scheme

pytestmark = pytest.mark.slow

RIGHT = "def f(n: bool): return n\nif __name__ == '__main__': print(f(input()))"
KINDS = {
    "examples": "examples: [f(1), f(0)], partial: true",
    "compare": "compare: f, partial: true, hidden: true",
    "stdin": "stdin: [a, ''], partial: true",
    "pytest": "pytest: checks.py, partial: true",
    "rules": "function: f, forbid: [loops]",
    "needs": "examples: [f(1)], needs: [examples]",
    "validator": "examples: [f(1)], validator: fair",
}
FILES = {
    "checks.py": """
        def test_one(submission): assert submission.f(1) == 1
        def test_zero(submission): assert submission.f(0) == 0
    """,
    "support.py": "def fair(call): return 1 / call.returned == 1",
}
BODIES = {
    "right": "return n",
    "half": "return n and 'a'",
    "zero": "return 0",
    "raises": "raise KeyError('\\ud800')",
    "hangs": "\n  while True: pass",
    "exits": "__import__('os')._exit(3)",
    "syntax": "return (",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("round-trip")
    checks = "\n".join(f"- {{id: {name}, marks: 1, {keys}}}" for name, keys in KINDS.items())
    checks = checks.replace("[a, '']", '["a\\n", "\\n"]')
    scheme = write_scheme(folder / "staff", RIGHT, checks, "limits: {seconds: 0.2}", FILES)
    work = {f"{name}/lab.py": RIGHT.replace("return n", body) for name, body in BODIES.items()}
    work |= {"missing/lab.py": "x = 1", "nothing/notes.md": "", "damaged/lab.zip": "PK"}
    done = run_grader("grade", scheme, write(folder / "class", work), "--out", folder / "out")
    assert done.returncode == 3, done.stderr
    return folder / "out"


def test_the_class_has_every_outcome(out):
    checks = [check for each in read_results(out).submissions for check in each.checks]
    statuses = {check.status for check in checks}
    assert statuses == {"passed", "partial", "failed", "skipped", "grader_error"}
    causes = {check.failure.cause for check in checks if check.failure}
    assert causes == {"answer", "exception", "limit", "test", "missing", "rule"}
    for status in "passed", "failed":
        assert {check.id for check in checks if check.status == status} == set(KINDS)


def test_it_reads_back_to_the_same_bytes(out):
    stored = (out / "results.json").read_bytes()
    assert to_json(read_results(out)) + b"\n" == stored
    for each in json.loads(stored)["submissions"]:
        assert all(type(check.get("cases_passed", 0)) is int for check in each["checks"])
