"""A language that finds and runs tests gets the whole of `suite`, with nothing added to checks."""

import runpy

import pytest

from grader.authoring.bundle.suite_files import CannotBeParted, parted_suite
from grader.core.errors import InputError
from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student
from grader.languages import registry
from grader.languages.suites.frozen import FrozenSuite
from grader.planning.survey import Side, Survey
from grader.sandbox.channel import ResolvedLimits
from helpers import ROOT, Course, tool, write

pytestmark = pytest.mark.slow

RIGHT = "sub double { 2 * shift }"
SQUARES = "sub double { $_[0] ** 2 }"
HANGS_ON_ZERO = "sub double { 1 until $_[0]; 2 * shift }"
PUBLIC = """
    sub test_zero { double(0) == 0 or die "0" }
    sub test_two { double(2) == 4 or die "2" }
    sub test_three { my $got = double(3); $got == 6 or die "double(3) gave $got" }
"""
SECRET = 'sub test_secret { double(7919) == 15838 or die "wrong for 7919" }'


@pytest.fixture
def perl(tmp_path, sandbox, monkeypatch):
    tool("perl")
    language = runpy.run_path(str(ROOT / "docs/examples/language/perl_suites.py"))["Perl"]()
    monkeypatch.setattr(registry, "LANGUAGES", (*registry.LANGUAGES, language))

    def make(*checks, public=PUBLIC):
        head = "format: 1\ntitle: Lab\nfile: lab.pl\nreference: model.pl\nlimits: {seconds: 0.3}\n"
        scheme = f"{head}checks: [{', '.join(checks)}]\n"
        tests = {"t/public.t": public, "t/secret.t": SECRET}
        write(tmp_path, {"scheme.yaml": scheme.encode(), "model.pl": RIGHT, **tests})
        return Course(tmp_path / "scheme.yaml", sandbox)

    return make


ALL = "{id: all, marks: 4, partial: true, suite: t}"
HIDDEN = "{id: secret, marks: 10, hidden: true, suite: t/secret.t}"


def test_marks_are_shared_out_and_a_hang_or_a_crash_costs_one_test(perl):
    lab = perl(ALL, HIDDEN)
    exits_on_two = "sub double { exit if $_[0] == 2; 2 * shift }"
    works = RIGHT, SQUARES, HANGS_ON_ZERO, exits_on_two, ""
    assert [lab.mark(work).score for work in works] == [14, 2, 13, 13, 0]
    assert "CPU time" in lab.check(HANGS_ON_ZERO).message


def test_visible_tests_run_apart_from_hidden_ones(perl):
    lab = perl(ALL, HIDDEN)
    quotes_the_tests = 'sub double { open my $in, "<", "t/secret.t"; die "saw [", <$in>, "]" }'
    result = lab.mark(quotes_the_tests)
    assert "7919" in result.checks[1].message
    shown = to_json(for_student(result)).decode()
    assert "saw []" in shown and "7919" not in shown


@pytest.mark.parametrize("visible", ["t/public.t", "t/public.t::test_two"])
def test_a_file_shared_with_a_hidden_test_gives_only_verdicts(perl, visible):
    hidden = "{id: secret, marks: 1, hidden: true, suite: 't/public.t::test_three'}"
    lab = perl(f"{{id: a, marks: 1, suite: '{visible}'}}", hidden)
    assert "cannot be taken out of its file" in lab.plan.checks[0].warnings[0]
    result = lab.mark('sub double { die uc "saw it" }')
    assert b"SAW IT" in to_json(result) and b"SAW IT" not in to_json(for_student(result))


def test_a_helper_shared_with_hidden_tests_is_taken_to_hold_their_cases(perl, tmp_path):
    write(tmp_path, {"Cases.pm": "our @hidden = (7919)"})
    lab = perl("{id: a, marks: 1, suite: t/public.t}", HIDDEN)
    assert "its visible tests need Cases.pm" in lab.plan.checks[0].warnings[0]
    result = lab.mark('sub double { open my $in, "<", "Cases.pm"; die <$in> }')
    assert "7919" in result.checks[0].message and b"7919" not in to_json(for_student(result))
    public, hidden = lab.plan.checks
    with pytest.raises(CannotBeParted, match=r"it needs Cases\.pm"):
        parted_suite(public, Survey(Side([public]), Side([hidden])), None, lab.context)


def test_a_test_counts_only_if_the_reference_passes_it(perl):
    lab = perl(ALL, public=PUBLIC + 'sub test_stale { die "old" }')
    assert "t/public.t::test_stale (died: old" in lab.plan.checks[0].warnings[0]
    assert lab.mark(RIGHT).score == 4


@pytest.mark.parametrize(
    ("check", "public", "words"),
    [
        ("suite: t/public.t", "sub test_a { die }", "the reference passes none of the tests"),
        ("suite: t/public.t", "sub helper {}", "there is no test in t/public.t"),
        ("suite: t/public.t", PUBLIC + "sub test_a { 1 while 1 }", "test_a cannot run in marking"),
        ("doctests: double", PUBLIC, "needs grader to run the examples in a docstring"),
    ],
)
def test_a_suite_that_could_not_mark_fairly_is_refused(perl, check, public, words):
    with pytest.raises(InputError, match=words):
        perl(f"{{id: a, marks: 1, {check}}}", public=public)


def verdicts_on(context, source, name, tests):
    """Runs a file of tests that no plan holds, as a student's own would be, on staff's code."""
    path = context.folder / f"version{context.reference_path.suffix}"
    path.write_text(source)
    suite = FrozenSuite("", (name,), {name: tests.encode()})
    outcome = context.staff_build(path).run_tests(suite, ResolvedLimits(seconds=1))
    return {test.partition("::")[2]: not end.failure for test, end in outcome.tests.items()}


def test_unplanned_tests_give_verdicts_on_a_mutant_in_perl(perl):
    found = verdicts_on(perl(ALL).context, SQUARES, "mine.t", PUBLIC)
    assert found == {"test_zero": True, "test_two": True, "test_three": False}


def test_unplanned_tests_give_verdicts_on_a_mutant_in_python(course):
    lab = course("def double(x): return 2 * x", "- {id: a, marks: 1, examples: [double(1)]}")
    tests = "from lab import double\n" + "".join(
        f"def test_{x}(): assert double({x}) == {2 * x}\n" for x in (0, 2, 3)
    )
    mutant = "def double(x):\n    while not x: pass\n    return x * x\n"
    found = verdicts_on(lab.context, mutant, "test_mine.py", tests)
    assert found == {"test_0": False, "test_2": True, "test_3": False}
