"""A provided file that the reference writes is its answer, and no student's run is given it."""

import pytest

from grader.core.errors import InputError

TOP = "provide: [data]"
FILES = {"data/plain.txt": b"abc", "data/packed.txt": b"cba"}
PACK = """
def pack():
    with open("data/plain.txt") as plain, open("data/packed.txt", "w") as packed:
        packed.write(plain.read()[::-1])
    return "packed"
def unpack():
    return open("data/packed.txt").read()[::-1]
def both():
    return pack(), unpack()
"""


@pytest.mark.parametrize("stale", [b"cba", b"from an earlier draft"])
def test_a_function_cannot_read_the_references_output(course, stale):
    files = FILES | {"data/packed.txt": stale}
    lab = course(PACK, "- {id: a, marks: 1, examples: [both()]}", TOP, files)
    assert list(lab.plan.provided) == ["data/plain.txt"]
    assert "data/packed.txt" in lab.plan.checks[0].warnings[0]
    assert lab.check(PACK).score == 1
    assert lab.check(PACK + "def pack(): return 'packed'").failure.error_type == "FileNotFoundError"


def test_a_program_must_write_the_file_itself(course):
    program = PACK + "print(pack())"
    lab = course(program, "- {id: a, marks: 1, runs: [{}]}", TOP, FILES)
    assert lab.check(program).score == 1
    idle = lab.check({"lab.py": "print('packed')", "data/packed.txt": "cba"})
    assert idle.failure.summary == "Your program did not write `data/packed.txt`."


def test_a_run_cannot_be_given_the_file_that_it_writes(course):
    plain, packed = (f"data/{name}.txt: {{from: data/{name}.txt}}" for name in ("plain", "packed"))
    check, program = "- {id: a, marks: 1, runs: [{files: {%s}}]}", PACK + "print(pack())"
    assert course(program, check % plain, "", FILES).check(program).score == 1
    with pytest.raises(InputError, match=r"given `data/packed\.txt` just as the reference writes"):
        course(program, check % f"{plain}, {packed}", "", FILES)


def test_an_output_that_another_check_reads_stops_planning(course):
    checks = "- {id: a, marks: 1, examples: [pack()]}\n- {id: b, marks: 1, examples: [unpack()]}"
    with pytest.raises(InputError, match="own output, and the check `b` reads it"):
        course(PACK, checks, TOP, FILES)


@pytest.mark.parametrize(
    "update",
    ["open(NAME, 'a').write('d')", "text = open(NAME).read(); open(NAME, 'w').write(text)"],
    ids=["appended", "saved again"],
)
def test_a_file_that_the_reference_updates_is_an_input(course, update):
    program = f"NAME = 'data/plain.txt'\n{update}\nprint('Saved')"
    lab = course(program, "- {id: a, marks: 1, stdin: ['']}", TOP, FILES)
    assert lab.plan.provided == FILES


@pytest.mark.parametrize(
    ("ending", "keys"),
    [("def f(): return cached()", "examples: [f()]"), ("print(cached())", "stdin: ['']")],
)
def test_a_cache_that_the_reference_makes_when_it_is_absent_stops_planning(course, ending, keys):
    cached = "import os\ndef cached():\n    os.path.exists('data/packed.txt') or pack()\n"
    reference, check = (
        f"{PACK}{cached}    return unpack()\n{ending}",
        f"- {{id: a, marks: 1, {keys}}}",
    )
    with pytest.raises(InputError, match=r"packed\.txt is the reference's own output, which"):
        course(reference, check, TOP, FILES)
    # With other contents it is not the reference's work, but data for which it has a default.
    files = FILES | {"data/packed.txt": b"xyz"}
    assert course(reference, check, TOP, files).plan.provided == files
