"""What differs on Windows. `make test-windows` runs these, and the whole term, under Wine."""

import json
import sys
import zipfile

import pytest

from helpers import results_in, run_grader, write, write_scheme

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "win32", reason="`make test-windows` runs it"),
]
RIGHT = "def f(n):\n    return n\n"


def grade(folder, status=0):
    options = "--out", "marks", "--allow-weak-isolation"
    done = run_grader("grade", "scheme.yaml", "class", *options, cwd=folder)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr


def test_an_open_file_is_named_and_nothing_is_touched(tmp_path):
    write_scheme(tmp_path, RIGHT, "- {id: a, marks: 1, examples: [f(1)]}")
    write(tmp_path, {"class/ash.py": RIGHT})
    grade(tmp_path)

    def output():
        return {path: path.read_bytes() for path in tmp_path.glob("marks/**/*.*") if path.is_file()}

    before = output()
    with (tmp_path / "marks/marks.csv").open():
        assert "marks.csv: it is open in another program" in grade(tmp_path, status=2)
    assert output() == before
    grade(tmp_path)


READS = "def f(n):\n    return int(open({!r}).read())\n"
HAND_INS = {
    "unused": ({"lab.py": RIGHT, "why?.txt": "", "a:b.txt": "", "aux.txt": "", "no?/x.py": ""}, 2),
    "wrong": ({"lab.py": "def f(n): return 0", "why?.txt": ""}, 0),
    "upper": ({"lab.py": READS.format("N.txt"), "N.txt": "1", "n.txt": "2"}, 2),
    "lower": ({"lab.py": READS.format("n.txt"), "N.txt": "2", "n.txt": "1"}, 2),
    "given": ({"lab.py": READS.format("one.txt"), "ONE.txt": "2"}, 2),
    "needed": ({"lab.py": READS.format("why?.txt"), "why?.txt": "1"}, None),
}


def test_names_that_windows_cannot_hold_cost_no_marks(tmp_path):
    checks = "- {id: a, marks: 1, examples: [f(1)]}\n- {id: b, marks: 1, suite: test_lab.py}"
    files = {"test_lab.py": "import lab\ndef test_f(): assert lab.f(1) == 1", "one.txt": "1"}
    write_scheme(tmp_path, RIGHT, checks, "provide: [one.txt]", files)
    (tmp_path / "class").mkdir()
    for name, (work, _) in HAND_INS.items():
        with zipfile.ZipFile(tmp_path / f"class/{name}.zip", "w") as archive:
            for path, text in work.items():
                archive.writestr(path, text)
    grade(tmp_path, status=3)
    results = results_in(tmp_path / "marks")
    assert {name: results[name]["score"] for name in HAND_INS} == {
        name: score for name, (_, score) in HAND_INS.items()
    }
    assert "Mark it on Linux" in results["needed"]["reason"]


DEEP = """
    import functools, sys
    sys.setrecursionlimit(100_000)

    @functools.cache
    def f(n):
        return f(n - 1) + 1 if n else 0

    if __name__ == "__main__":
        print(f(int(input())))
"""


def test_recursion_goes_as_deep_as_on_linux(tmp_path):
    checks = """
        - {id: a, marks: 1, examples: [f(20000)]}
        - {id: b, marks: 1, stdin: ["20000"]}
        - {id: c, marks: 1, suite: test_lab.py}
    """
    test = "import lab\ndef test_f(): assert lab.f(20000) == 20000"
    model = f"{RIGHT}if __name__ == '__main__':\n    print(input())"
    write_scheme(tmp_path, model, checks, files={"test_lab.py": test})
    write(tmp_path, {"class/ash.py": DEEP})
    grade(tmp_path)
    assert results_in(tmp_path / "marks")["ash"]["score"] == 3


def test_a_command_and_a_notebook_are_marked(tmp_path):
    command = "import sys\nopen(sys.argv[1], 'w').write(input() + '{}\\n')"
    checks = '- {id: a, marks: 1, runs: [{args: [out.txt], stdin: "é\\n"}]}'
    write_scheme(tmp_path, command.format("!"), checks)
    cell = {"cell_type": "code", "source": f"%time x = 1\n{command.format('!')}"}
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})
    work = {
        "right.py": command.format("!"),
        "wrong.py": command.format("?"),
        "cells.ipynb": notebook,
    }
    write(tmp_path / "class", work)
    grade(tmp_path)
    scores = {name: entry["score"] for name, entry in results_in(tmp_path / "marks").items()}
    assert scores == {"right": 1, "wrong": 0, "cells": 1}


def test_doctor_names_the_tier_and_tries_the_clock():
    said = run_grader("doctor").stdout
    assert "Isolation: portable" in said and "known loop" in said
