"""`init --tests` uses each file of input and output, or says that it has not."""

import pytest

from grader.authoring.init.draft import write_draft
from grader.authoring.init.input_files import paired_inputs
from helpers import run_grader, write


@pytest.mark.parametrize(
    "pair",
    [
        ("a.in", "a.ans"),
        ("input2.txt", "output2.txt"),
        ("in_2.txt", "out_2.txt"),
        ("Test1-Input.txt", "Test1-Expected_Output.txt"),
        ("inputs/1.txt", "outputs/1.txt"),
        ("input1.in", "output1.out"),
        ("sold-out.in", "sold-out.out"),
    ],
)
def test_an_input_is_paired_with_its_output(tmp_path, pair):
    write(tmp_path, dict.fromkeys([*pair, "input9.txt", "output8.txt", "main.txt"], ""))
    assert paired_inputs(tmp_path) == {tmp_path / pair[0]: [tmp_path / pair[1]]}


@pytest.mark.slow
def test_the_files_that_are_not_used_are_named(tmp_path):
    cases = {"1.in": "1", "input2.txt": "2", "output2.txt": "4", "case3.txt": "3", ".keep": ""}
    write(tmp_path / "tests", cases)
    write(tmp_path, {"lab.py": "print(2 * int(input()))"})
    done = run_grader("init", "lab.py", "--tests", "tests", "--out", "a", cwd=tmp_path)
    assert "earns 2 / 2" in done.stdout and "from 1 file: case3.txt." in done.stdout
    write(tmp_path, {"tests/output2.txt": "5"})
    done = run_grader("init", "lab.py", "--tests", "tests", "--out", "b", cwd=tmp_path)
    assert "output2.txt: given input2.txt, lab.py prints '4" in done.stderr


@pytest.mark.slow
def test_inputs_among_tests_in_python_are_named(tmp_path):
    files = {"tests/test_a.py": "import lab\ndef test(): assert lab.f() == 1", "tests/a.in": "2"}
    write(tmp_path, {"lab.py": "def f(): return 1", **files})
    draft = write_draft(tmp_path / "lab.py", tmp_path / "out", tmp_path / "tests")
    assert "No check was drafted from 1 file: a.in." in " ".join(draft.notes)
