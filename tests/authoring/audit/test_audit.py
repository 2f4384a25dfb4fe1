import ast
import re
import shutil
from collections import Counter

import pytest

from helpers import ROOT, run_grader, write_scheme

pytestmark = pytest.mark.slow

SIZE = """
    def size(n):
        return "big" if n >= 700 else "small"
"""
THOROUGH = "- {id: size, marks: 2, examples: [size(0), size(699), size(700), size(701)]}"


@pytest.fixture
def audit(tmp_path):
    def run(*arguments, **options):
        return run_grader("audit", write_scheme(tmp_path, *arguments, **options), "--jobs", 1)

    return run


def wrong_part(done):
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout.partition("but WRONG")[2]


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["mastermind", "knights_tour"])
def test_the_bundled_schemes_pass(name):
    done = run_grader("audit", ROOT / f"specs/{name}.yaml")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The reference earns 10 / 10" in done.stdout
    assert "The starter earns 0 / 10" in done.stdout
    caught, tried = map(int, re.search(r"(\d+) of (\d+) mutants", done.stdout).groups())
    assert 50 < caught < tried
    assert "no check reaches" not in done.stdout
    # Minimax needs six guesses after any of these openings, which only `solve-five` can show.
    assert "OPENING" not in done.stdout


@pytest.mark.parametrize("misconceptions", [False, True])
@pytest.mark.thorough
def test_mastermind_with_only_its_six_examples_fails(misconceptions, tmp_path):
    shutil.copytree(ROOT / "reference", tmp_path / "reference")
    shutil.copytree(ROOT / "specs/mastermind", tmp_path / "specs/mastermind")
    whole = (ROOT / "specs/mastermind.yaml").read_text()
    six = re.sub(r"support:.*\n", "", whole.partition("  - id: score-any")[0])
    mistakes = whole[whole.index("misconceptions:") :] * misconceptions
    (tmp_path / "specs/six.yaml").write_text(six + mistakes)
    done = run_grader("audit", tmp_path / "specs/six.yaml", "--jobs", 1)
    assert ("fails none of the cases" in done.stdout) == misconceptions
    found = re.findall(r"score(\(.*\))\n +expected +(.*)\n +returned +(.*)", wrong_part(done))
    assert found
    for texts in found:
        (secret, guess), expected, returned = map(ast.literal_eval, texts)
        assert len(secret) == len(guess) == 4
        assert set(secret + guess) <= set(range(1, 7))
        black = sum(a == b for a, b in zip(secret, guess, strict=True))
        assert expected == (black, (Counter(secret) & Counter(guess)).total() - black) != returned


@pytest.mark.parametrize(
    "inputs", ["st.tuples(st.integers(690, 710))", "[(n,) for n in (0, 900, *range(1000))]"]
)
def test_wrong_answers_are_sought_beyond_the_frozen_cases(inputs, audit):
    checks = """
        - {id: ends, marks: 1, examples: [size(0), size(900)]}
        - {id: any, marks: 1, compare: size, inputs: sizes, cases: 1}
    """
    support = f"from hypothesis import strategies as st\nsizes = {inputs}"
    wrong = wrong_part(audit(SIZE, checks, files={"support.py": support}))
    assert "n > 700 else \"small\"\n      size(700)\n        expected  'big'" in wrong


def test_inputs_outside_the_strategy_are_not_held_against_it(audit):
    support = "from hypothesis import strategies as st\nsizes = st.tuples(st.integers(0, 9))"
    checks = "- {id: any, marks: 1, compare: size, inputs: sizes}"
    done = audit(SIZE, checks, files={"support.py": support})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "n > 700" in done.stdout


def test_a_type_hint_widens_the_examples(audit):
    reference = "def twice(n: int):\n    return n + n"
    wrong = wrong_part(audit(reference, "- {id: a, marks: 1, examples: [twice(0), twice(2)]}"))
    assert "return n * n\n      twice(1)" in wrong


def test_another_valid_answer_is_not_wrong(audit):
    reference = "def factor(n):\n    return max(d for d in range(1, n + 1) if n % d == 0)"
    support = "def divides(call):\n    return call.returned > 0 == call.args[0] % call.returned"
    checks = "- {id: a, marks: 1, examples: [factor(1), factor(7), factor(12)], validator: divides}"
    done = audit(reference, checks, files={"support.py": support})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "→  return min(" in done.stdout.partition("no wrong answer was found")[2]


def test_a_weak_program_check_fails_with_the_input(audit):
    reference = 'print("big" if int(input()) > 5 else "small")'
    wrong = wrong_part(audit(reference, '- {id: a, marks: 1, stdin: ["1\\n", "9\\n"]}'))
    assert "input '5\\n'\n        - small\n        + big" in wrong


def test_a_weak_check_on_runs_fails_with_the_command(audit):
    reference = 'import sys\nprint("big" if int(sys.argv[1]) > 5 else "small")'
    wrong = wrong_part(audit(reference, "- {id: a, marks: 1, runs: [{args: '4'}, {args: '7'}]}"))
    assert "lab.py 5\n        - small\n        + big" in wrong


def test_what_a_function_prints_is_mutated_where_it_counts(audit):
    checks = "- {id: a, marks: 1, examples: [show(690), show(710)], prints: compared}"
    wrong = wrong_part(audit("def show(n):\n    print(n >= 700)", checks))
    assert "show(700)\n        - True\n        + False" in wrong


def test_a_check_without_marks_catches_nothing(audit):
    checks = """
        - {id: ends, marks: 1, examples: [size(690), size(710)]}
        - {id: free, marks: 0, examples: [size(699), size(700)]}
    """
    assert "size(700)" in wrong_part(audit(SIZE, checks))


def test_mutants_that_never_end_are_stopped_and_unchecked_code_is_named(audit):
    reference = """
        def digits(n):
            count = 0
            while n:
                n //= 10
                count += 1
            return count

        def unchecked(n):
            return -n
    """
    checks = "- {id: a, marks: 1, examples: [digits(1), digits(9), digits(10)]}"
    done = audit(reference, checks, top="limits: {seconds: 1000}")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "for being far slower than the reference" in done.stdout
    assert "2 mutants of `unchecked`" in done.stdout


def test_a_starter_or_sample_with_other_marks_fails(audit):
    top = """
        starter: model.py
        samples:
          - {path: small.py, marks: 0}
          - {path: small.py, marks: 1.5}
          - {path: folder, marks: {size: 0}}
    """
    files = {"small.py": "def size(n): return 'small'", "folder/lab.py": SIZE}
    done = audit(SIZE, THOROUGH, top, files)
    assert done.returncode == 1
    assert "✗ The starter earns 2 / 2, and should earn 0" in done.stdout
    assert "✓ small.py earns 0 / 2\n✗ small.py earns 0 / 2, and should earn 1.5" in done.stdout
    assert "✗ folder earns 2 / 2\n    size: 2 / 2, and should be 0" in done.stdout


def test_a_reference_that_breaks_a_rule_fails(audit):
    done = audit(SIZE, "- {id: a, marks: 1, examples: size(1), require: recursion}")
    assert done.returncode == 1
    assert "✗ The reference earns 0 / 1, and should earn 1" in done.stdout


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ("{path: gone.py, marks: 0}", "scheme.yaml:5: there is no `gone.py`"),
        ("{path: model.py, marks: {sise: 0}}", "Did you mean `size`?"),
        ("{path: model.py, marks: {}}", "`marks` is empty"),
    ],
)
def test_a_bad_sample_is_an_error(sample, message, audit):
    done = audit(SIZE, THOROUGH, f"samples: [{sample}]")
    assert done.returncode == 2
    assert message in done.stderr


def test_a_reference_without_tests_is_marked_out_of_the_other_checks(audit):
    checks = f"{THOROUGH}\n- {{id: own, marks: 3, student_tests: test_lab.py, bugs: [bug.py]}}"
    done = audit(SIZE, checks, files={"bug.py": SIZE.replace(">=", ">")})
    assert "✓ The reference earns 2 / 2, leaving out `own`\n" in done.stdout, done.stderr
