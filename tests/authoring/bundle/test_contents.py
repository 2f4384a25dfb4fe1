"""What a bundle holds, and what it must not."""

import json
import shutil

import pytest

from grader.authoring.bundle import runner
from helpers import ROOT, run_grader, scores, write
from prying import decoded_text

pytestmark = pytest.mark.slow

DOUBLE = "def double(n):\n    return n + n\n"


def text_in(folder):
    """All that the bundle holds, decoded, apart from its copy of grader."""
    return decoded_text(folder, leaving_out="grader.zip")


def test_it_holds_what_students_need_and_no_secret(made):
    folder, said = made
    visible = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    assert visible == {"README.md", "check.py", "handout.md", "lab.py"}
    text = text_in(folder)
    assert "def test_zero" in text and "def adds_up" in text and "That squares it." in text
    secrets = "SECRET secret- -ONLY 987654 876543 765432 test_secret test_model model.py squares.py"
    assert [secret for secret in secrets.split() if secret in text] == []
    assert "`oracle` is left out: its test uses the `reference` fixture" in said
    assert "4 public checks, worth 7 of 15 marks" in said


def test_the_copy_of_grader_leaves_an_installed_demo_behind(tmp_path, monkeypatch):
    installed = shutil.copytree(ROOT / "grader", tmp_path / "grader")
    shutil.copytree(ROOT / "reference", installed / "bundled/reference")
    monkeypatch.setattr(runner, "PACKAGE", installed)
    files = runner.grader_files()
    assert "grader/commands/cli/subcommands/check.py" in files
    assert not [name for name in files if "bundled" in name or name.endswith(".pyc")]
    assert (ROOT / "reference/mastermind.py").read_bytes() not in files.values()


def test_mastermind_marks_as_staff_do_without_its_answers(tmp_path, grader):
    scheme, work = ROOT / "specs/mastermind.yaml", ROOT / "submissions_example/mastermind/cedar"
    assert "`solve-cracks` is left out" in grader("bundle", scheme, "--out", tmp_path).stdout
    text = decoded_text(tmp_path)
    for path in *ROOT.glob("reference/*.py"), *ROOT.glob("specs/mastermind/mistakes/*.py"):
        assert max(path.read_text().split("\ndef ")[1:] or [path.read_text()], key=len) not in text
    assert "SECRETS" not in text_in(tmp_path)
    entry = json.loads(grader("check", tmp_path, work, "--json").stdout)
    assert scores(entry) == {"score-examples": 2, "score-any": 0}
    assert "earned a black peg is used up" in entry["checks"][1]["hint"]


PUBLIC_AND_HIDDEN = """
    - {id: public, marks: 1, pytest: "checks.py%s"}
    - {id: private, marks: 1, hidden: true, pytest: "checks.py%s"}
"""
HIDDEN = "def test_b(submission): assert submission.double(424242)\n"


@pytest.mark.parametrize(
    ("tests", "files"),
    [
        (
            "CASES, MORE = [], [424242]\nCASES.append(1)\nMORE.extend(CASES)\n"
            "for n in (2, 3): CASES += [n]\n"
            "import pytest\n@pytest.mark.parametrize('n', CASES)\n"
            "def test_a(submission, n): assert submission.double(n) == 2 * n\n"
            "def test_b(submission): assert submission.double(MORE[0])\n",
            {},
        ),
        (
            "import pytest\nSEEN = []\n@pytest.fixture\ndef one(): return 1\n"
            "@pytest.fixture\ndef unused(): return 424242\n"
            "@pytest.fixture(autouse=True)\ndef before(): SEEN.append(2)\n"
            f"def test_a(submission, one): assert submission.double(one) == SEEN[-1]\n{HIDDEN}",
            {},
        ),
        (
            "import data\nfrom kit.more import *\nfrom data import LARGE, SMALL\n"
            "def test_a(submission): assert submission.double(SMALL) == data.TWO == two()\n"
            "def test_b(submission): assert submission.double(LARGE)\n",
            {
                "data.py": "SMALL = 1; LARGE = 424242\nTWO = 2\n",
                "kit/__init__.py": "UNUSED = 424242\nBASE = 2\n",
                "kit/more.py": "from . import BASE\ndef two(): return BASE\nOTHER = 424242\n",
            },
        ),
        (
            "CASES = []\ndef add(n): CASES.append(n)\nadd(1)\n"
            f"def test_a(submission): assert submission.double(CASES[0]) == 2\n{HIDDEN}"
            "if __name__ == '__main__': CASES = [424242]\n",
            {},
        ),
        (
            "import pytest\nCASES, MORE, k = [], [], 424242\n"
            "for n in [1]: CASES.append(n)\nfor n in [424242]: MORE.append(n)\n"
            "@pytest.mark.parametrize('k', CASES)\n"
            f"def test_a(submission, k): assert submission.double(k) == 2\n{HIDDEN}",
            {},
        ),
    ],
    ids=["built-up lists", "fixtures", "imports", "changed by a call", "names alike by chance"],
)
def test_shared_files_are_cut_down_and_still_run(make, grader, tmp_path, tests, files):
    done = make(PUBLIC_AND_HIDDEN % ("::test_a", "::test_b"), {"checks.py": tests, **files})
    assert "1 public check," in done.stdout, done.output
    assert "424242" not in text_in(tmp_path / "out")
    shutil.rmtree(tmp_path / "staff")
    write(tmp_path / "out", {"lab.py": DOUBLE})
    assert grader("check", tmp_path / "out", tmp_path / "out").exit_code == 0


def test_a_class_loses_its_hidden_methods_and_data(make, tmp_path):
    tests = """
        import pytest
        class TestIt:
            '''424242'''
            SMALL = [1]; LARGE = [424242]
            ONE, TWO = 1, 2
            START = 0
            def setup_method(self): self.zero = self.START
            def two(self): return self.TWO
            def hard(self): return 424242
            @pytest.fixture
            def harder(self): return self.hard() + 424242
            @pytest.mark.parametrize("n", SMALL)
            def test_a(self, submission, n): assert submission.double(n) == self.two() + self.zero
            # 424242
            def test_b(self, submission, harder): assert submission.double(self.LARGE[0])
    """
    done = make(PUBLIC_AND_HIDDEN % ("::TestIt::test_a", "::TestIt::test_b"), {"checks.py": tests})
    assert "1 public check," in done.stdout, done.output
    assert "424242" not in text_in(tmp_path / "out")


@pytest.mark.parametrize(
    ("public", "tests", "why"),
    [
        (
            "",
            "def test_a(submission): pass",
            "`test_b`, which belongs to the hidden check `private`",
        ),
        ("::test_a", "def test_a(submission): test_b(submission)", "belongs to the hidden check"),
        (
            "::test_a",
            "import model\ndef test_a(submission): assert model.double(1)",
            "is the reference",
        ),
        ("::test_a", "def test_a(submission):\n    from wrong import double", "is a misconception"),
        (
            "::test_a",
            "import pytest\n@pytest.fixture\ndef oracle(reference): pass\n"
            "def test_a(submission, oracle): pass",
            "uses the `reference` fixture",
        ),
        (
            "::test_a",
            "def pytest_generate_tests(metafunc): 424242\ndef test_a(submission): pass",
            "`pytest_generate_tests`, which belongs to the hidden check",
        ),
        (
            "::test_a",
            "import pathlib\ndef test_a(submission):\n"
            "    pathlib.Path(__file__).with_name('n.txt').read_text()",
            "does not work without the staff's other files",
        ),
    ],
    ids=["whole file", "hidden test", "reference", "misconception", "fixture", "hook", "data file"],
)
def test_a_check_that_needs_a_secret_is_left_out(make, tmp_path, public, tests, why):
    tests += "; assert submission.double(1)"
    files = {"checks.py": f"{tests}\n{HIDDEN}", "wrong.py": "def double(n): return 5", "n.txt": "1"}
    checks = PUBLIC_AND_HIDDEN % (public, "::test_b")
    checks += "    - {id: later, marks: 1, examples: [double(1)], needs: [public]}"
    done = make(checks, files, "misconceptions: [{name: w, file: wrong.py, hint: h}]")
    assert (done.exit_code, why in done.stdout) == (0, True), done.output
    assert "`later` is left out: it needs `public`" in done.stdout
    text = text_in(tmp_path / "out")
    assert "424242" not in text and "n + n" not in text and "return 5" not in text


def test_a_list_that_is_split_between_public_and_hidden_stays_with_staff(make, grader, tmp_path):
    tests = """
        CASES = [1, 424242]
        def test_a(submission): assert all(submission.double(n) for n in CASES%s)
        def test_b(submission): assert all(submission.double(n) for n in CASES[1:])
    """
    checks = PUBLIC_AND_HIDDEN % ("::test_a", "::test_b")
    assert "Students can read `CASES`" in make(checks, {"checks.py": tests % ""}).stdout
    assert "it uses a part of `CASES`" in make(checks, {"checks.py": tests % "[:1]"}).stdout
    assert "424242" not in text_in(tmp_path / "out")
    done = grader("check", tmp_path / "out", tmp_path / "out")
    assert (done.exit_code, "has no public check" in done.stderr) == (2, True)


def test_what_pytest_runs_for_hidden_tests_too_is_listed(make):
    tests = "import pytest\n@pytest.fixture(autouse=True)\ndef before(): pass\n"
    tests += "def test_a(submission): assert submission.double(1)\n"
    done = make(PUBLIC_AND_HIDDEN % ("::test_a", "::test_b"), {"checks.py": tests + HIDDEN})
    assert "Students can read `before`" in done.stdout


def test_a_name_that_is_reused_for_hidden_cases_stays_with_staff(make, tmp_path):
    test = "@pytest.mark.parametrize('n', cases)\ndef test_%s(submission, n): "
    test += "assert submission.double(n)"
    tests = f"import pytest\ncases = [1]\n{test % 'a'}\ncases = [424242]\n{test % 'b'}\n"
    done = make(PUBLIC_AND_HIDDEN % ("::test_a", "::test_b"), {"checks.py": tests})
    assert "it uses a part of `cases`" in done.stdout
    assert "424242" not in text_in(tmp_path / "out")


def test_staff_are_told_of_hidden_cases_that_a_public_check_hands_out(make):
    checks = """
        - {id: shown, marks: 1, compare: double, inputs: some}
        - {id: repeats, marks: 1, compare: double, inputs: more}
        - {id: same, marks: 1, compare: double, inputs: more, hidden: true}
        - {id: partly, marks: 1, examples: [double(1), double(9)], hidden: true}
        - {id: apart, marks: 1, examples: [double(8)], hidden: true}
    """
    said = make(checks, {"support.py": "some = [(1,), (2,)]\nmore = [(3,), (4,)]"}).stdout
    assert "`repeats` is left out: it has every case of the hidden check `same`." in said
    assert "1 of the 2 cases of the hidden check `partly`" in said and "apart" not in said


def test_a_property_test_gets_the_same_cases_as_for_staff(make, tmp_path):
    tests = f"""
        from hypothesis import given, strategies as st
        SEEN = []
        def test_a(submission):
            @given(st.integers())
            def collect(n):  # Its text is its seed.
                SEEN.append( n )
            collect()
            assert submission.double(1) == 2, f"Saw {{SEEN[:20]}}"
        {HIDDEN}
    """
    make(PUBLIC_AND_HIDDEN % ("::test_a", "::test_b"), {"checks.py": tests})
    assert "hypothesis==" in (tmp_path / "out/.grader/requirements.txt").read_text()
    work = write(tmp_path / "work", {"lab.py": "def double(n): return 0"})
    ours, theirs = (
        json.loads(run_grader("check", target, work, "--json", "--only", "public").stdout)["checks"]
        for target in (tmp_path / "out", tmp_path / "staff/scheme.yaml")
    )
    assert ours == theirs and "Saw [" in ours[0]["message"]


def test_a_draw_hook_that_needs_the_reference_costs_only_the_pictures(make, tmp_path):
    support = "import model\ndef draw(call): return model.double(1)\n"
    done = make("- {id: a, marks: 1, examples: [double(1)]}", {"support.py": support})
    assert "Pictures are left out" in done.stdout and "1 public check," in done.stdout
    assert "model" not in text_in(tmp_path / "out")


@pytest.mark.parametrize("top", ["starter: model.py", "provide: [.]", "handout: task.md"])
def test_the_reference_cannot_be_handed_out_by_mistake(make, tmp_path, top):
    done = make("- {id: a, marks: 1, examples: [double(1)]}", {"task.md": f"So:\n{DOUBLE}"}, top)
    assert (done.exit_code, "students would get" in done.stderr) == (2, True), done.output
    assert not (tmp_path / "out").exists()


def test_a_bundle_of_format_1_still_opens(grader, tmp_path, answers):
    write(tmp_path, {"lab.py": answers["wrong"]})
    done = grader("check", ROOT / "tests/samples/bundle-1", tmp_path, "--json")
    assert scores(json.loads(done.stdout)) == {
        "examples": 0,
        "any": 1.5,
        "sums": 0,
        "public-test": 1,
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 99}', "it has format 99"), ("[1", "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_bundle_is_refused(grader, tmp_path, content, cause):
    done = grader("check", write(tmp_path, {".grader/bundle.json": content}))
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_staff_are_told_of_a_variables_value_and_of_a_module_that_hand_in_omits(make):
    checks = """
        - {id: value, marks: 1, examples: [total]}
        - {id: form, marks: 1, examples: [items], shape_only: true}
    """
    reference = "from stock import PRICE\ntotal = 3 * PRICE\nitems = [total]\n"
    said = make(checks, {"stock.py": "PRICE = 7"}, "hand_in: [lab.py]", reference).output
    assert "the right value of `total`" in said and "`items`" not in said
    assert "Students get stock.py" in said
