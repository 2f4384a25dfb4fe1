"""A language that only builds and runs is one short file, and one line in the registry."""

import runpy
import shutil

import pytest

from grader.core.errors import InputError
from grader.languages import registry
from grader.sandbox.sandbox import Sandbox
from helpers import ROOT, Course, results_in, run_grader, tool, write
from sandbox.rig import isolation

pytestmark = pytest.mark.slow

PERL = ROOT / "docs/examples/language/perl.py"
DOUBLE = 'while (<STDIN>) { print 2 * $_, "\\n" }\n'
COPY = """
    open my $in, "<", $ARGV[0] or die "cannot read";
    open my $out, ">", "out.txt";
    print $out uc while <$in>;
"""
STDIN = '{id: a, marks: 2, partial: true, stdin: ["1\\n2\\n", "30\\n"]}'


def scheme_in(folder, reference, *checks, files=None):
    support = "support: support.py\n" if files else ""
    head = f"format: 1\ntitle: Lab\nfile: lab.pl\nreference: model.pl\n{support}"
    scheme = f"{head}limits: {{seconds: 1}}\nchecks: [{', '.join(checks)}]\n"
    write(folder, {"scheme.yaml": scheme.encode(), "model.pl": reference, **(files or {})})
    return folder / "scheme.yaml"


@pytest.fixture
def perl(tmp_path, sandbox, monkeypatch):
    tool("perl")
    language = runpy.run_path(str(PERL))["Perl"]()
    monkeypatch.setattr(registry, "LANGUAGES", (*registry.LANGUAGES, language))

    def make(*arguments, sandbox=sandbox, **options):
        return Course(scheme_in(tmp_path, *arguments, **options), sandbox)

    return make


def test_the_file_and_the_line_are_all_that_the_commands_need(tmp_path):
    tool("perl")
    package = shutil.copytree(ROOT / "grader", tmp_path / "copy/grader")
    shutil.copy(PERL, package / "languages")
    listed = package / "languages/registry.py"
    text = listed.read_text().replace("    Scala(),\n", "    Scala(),\n    Perl(),\n")
    listed.write_text(
        text.replace("\nPYTHON =", "from grader.languages.perl import Perl\nPYTHON =")
    )
    scheme = scheme_in(tmp_path / "staff", DOUBLE, STDIN)
    works = {"ann/lab.pl": DOUBLE, "bob/Lab (1).pl": "print 60", "cy/lab.py": "print(60)"}
    work, out = write(tmp_path / "class", works), tmp_path / "out"

    def grader(*arguments):
        return run_grader(*arguments, cwd=package.parent)

    done = grader("grade", scheme, work, "--out", out)
    assert done.returncode == 0, done.stderr
    assert {name: entry["score"] for name, entry in results_in(out).items()} == {
        "ann": 2,
        "bob": 1,
        "cy": 0,
    }
    assert "did not print what was expected" in (out / "students/bob.html").read_text()
    assert "Perl" in grader("doctor").stdout

    samples = "samples: [{path: half.pl, marks: 1}]\nlocate: true\n"
    write(scheme.parent, {"half.pl": "print 60", "scheme.yaml": scheme.read_text() + samples})
    done = grader("audit", scheme, "--jobs", 1)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "✓ The reference earns 2 / 2\n✓ half.pl earns 1 / 2" in done.stdout
    assert "✓ Work that does nothing fails every check" in done.stdout
    assert "cannot edit Perl, so no mutants were tried" in done.stdout
    assert "passes its audit, without mutants" in done.stdout
    write(scheme.parent, {"model.pl": "my $unused = 1;"})
    done = grader("audit", scheme, "--jobs", 1)
    assert done.returncode == 1 and "passes a program that does nothing" in done.stdout


@pytest.mark.parametrize("tier", ["full", "portable"])
def test_input_of_any_length_is_typed_and_then_ends(perl, tier):
    many = "{id: b, marks: 1, compare: __main__, inputs: many}"
    with Sandbox(isolation=isolation(tier)) as sandbox:
        files = {"support.py": "many = ['', '7\\n' * 100_000]"}
        lab = perl(DOUBLE, STDIN, many, files=files, sandbox=sandbox)
        assert [lab.mark(work).score for work in (DOUBLE, "print 60", "")] == [3, 1, 0]


@pytest.mark.parametrize(
    ("work", "words"),
    [
        ("print (", "does not compile: syntax error at ./lab.pl line 1"),
        (DOUBLE + "exit 3", "exit status was 3"),
        ("1 while 1", "more than the 1 s of CPU time"),
        ('print "x" x 1e6 while 1', "printed more than"),
        # These characters mark a prompt in Python's output, where they would not count.
        ('binmode STDOUT, ":utf8"; print "\\x{e000}Number?\\x{e001}"; ' + DOUBLE, "did not print"),
    ],
)
def test_wrong_work_is_told_why(perl, work, words):
    result = perl(DOUBLE, STDIN).check(work)
    assert result.score == 0 and words in result.message


def test_work_that_cannot_be_edited_gets_its_marks_and_no_fix(perl, tmp_path, sandbox):
    scheme = scheme_in(tmp_path, DOUBLE, STDIN)
    scheme.write_text(f"{scheme.read_text()}locate: true\n")
    result = Course(scheme, sandbox).check("print 60")
    assert (result.score, result.fix, result.trace) == (1, None, None)


def test_a_run_has_arguments_and_files(perl):
    lab = perl(COPY, '{id: a, marks: 1, runs: [{args: in.txt, files: {in.txt: "ab"}}, {}]}')
    assert lab.mark(COPY).score == 1
    assert (
        "did not leave what was expected in `out.txt`"
        in lab.check(COPY.replace("uc", "lc")).message
    )
    # An output from a trial run at home must not stand for one that the work writes.
    assert lab.mark({"lab.pl": "exit !@ARGV", "out.txt": "AB"}).score == 0


def test_a_failure_is_shrunk_and_grouped(perl):
    files = {
        "support.py": "from hypothesis import strategies as st\nn = st.integers(0, 999).map(str)"
    }
    lab = perl(DOUBLE, "{id: a, marks: 1, compare: __main__, inputs: n, cases: 12}", files=files)
    first, second = lab.check("print 0"), lab.check('print "0\\n"')
    assert (first.failure.stdin, first.group) == ("1", second.group)


def test_the_work_cannot_read_the_reference(perl, tmp_path):
    lab = perl(DOUBLE, STDIN)
    assert lab.mark(f"do '{tmp_path}/model.pl'").score == 0


def test_it_is_not_guessed_which_file_to_mark(perl):
    lab = perl(DOUBLE, STDIN)
    assert lab.mark({"a.pl": DOUBLE, "b.pl": "print 1"}).status == "not_graded"
    assert lab.mark({"old.pl": "print 1", "week 1/lab.pl": DOUBLE}).score == 2


def test_a_missing_tool_is_never_a_zero(perl, monkeypatch):
    lab = perl(DOUBLE, STDIN)
    monkeypatch.setenv("PATH", "")
    result = lab.mark(DOUBLE)
    assert result.status == "not_graded" and "`perl` is not on the PATH" in result.reason


def test_a_check_that_passes_an_idle_program_is_refused(perl):
    with pytest.raises(InputError, match="passes a program that does nothing"):
        perl("my $unused = 1;", STDIN)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("examples: [f(1)]", "`examples` needs grader to call single functions.*`stdin` or `runs`"),
        ("pytest: model.pl", "`pytest` needs grader to call single functions"),
        ("suite: model.pl", "`suite` needs grader to run a course's own tests"),
        ("stdin: [x], rejects: [x]", "`rejects` needs grader to see where a program reads"),
        ("runs: [{stdin: x, rejects: [x]}]", "`runs` needs grader to see where a program reads"),
        ("stdin: [x], dice: {rolls: [1], of: 1..6}", "`dice` needs grader to fix"),
        ("stdin: [x], forbid: [loops]", "`forbid` needs grader to apply"),
        ("stdin: [x], follow_through: [f]", "`follow_through` needs grader to lend"),
    ],
)
def test_planning_names_what_the_language_lacks(perl, keys, words):
    with pytest.raises(InputError, match=f"(?s){words}") as refusal:
        perl(DOUBLE, f"{{id: a, marks: 1, {keys}}}")
    assert "cannot do in Perl" in str(refusal.value)


def test_a_python_course_never_marks_a_stray_file_in_another_language(course, perl):
    lab = course("print(1)", "- {id: a, marks: 1, stdin: ['']}")
    assert lab.mark({"lab.pl": "print 1"}).score == 0
