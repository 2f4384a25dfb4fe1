"""What a scheme may say about a check: a type for each kind, with only that kind's keys."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec
from msgspec import Meta

from grader.scheme.runs import Contains, Dice, Ignorable, Matches, Rejects, RunSpec
from grader.scheme.section import Section

NAMED_RULES = ("mutation", "loops", "comprehensions", "recursion")
PROGRAM = "__main__"
"""The scheme's name for the whole program, under `compare` and `function`."""

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Multiple = Annotated[str, Meta(pattern=r"^\d+(\.\d+)? ?[x×]$")]
Name = Annotated[str, Meta(pattern=r"^[^\W\d][\w.]*$")]

_Cell = Annotated[
    str | None,
    Meta(description="Run a notebook only up to the cell with this tag, comment or heading"),
]
_StrictTypes = Annotated[bool | None, Meta(description="Overrides the scheme's setting")]
_Take = Annotated[
    Annotated[int, Meta(ge=1, le=1_000_000)] | None,
    Meta(description="How many items to draw from a generator"),
]
_Compare = Annotated[
    Name | None, Meta(description="A function to compare with the reference, or `__main__`")
]
_Inputs = Annotated[
    Name | None,
    Meta(description="In the support file: a strategy or an iterable of argument tuples"),
]
_CaseCount = Annotated[
    Annotated[int, Meta(ge=1, le=100_000)] | None,
    Meta(description="How many cases to generate; 100 unless `inputs` is an iterable"),
]


class Limits(Section, frozen=True, kw_only=True):
    seconds: Annotated[
        Positive | Multiple | None,
        Meta(description="CPU seconds for a check, or a multiple of the reference's, such as 10x"),
    ] = None
    call_seconds: Annotated[Positive | None, Meta(description="CPU seconds for one call")] = None
    memory_mb: Annotated[
        Annotated[int, Meta(ge=32, le=10**6)] | None, Meta(description="Memory, in megabytes")
    ] = None
    output_mb: Annotated[Positive | None, Meta(description="What one call may print")] = None
    scratch_mb: Annotated[Positive | None, Meta(description="Files that it may write")] = None
    processes: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None, Meta(description="Processes at any one time")
    ] = None
    load_seconds: Annotated[
        Positive | None, Meta(description="CPU seconds for each top-level statement, on loading")
    ] = None


class Tolerance(Section, frozen=True, kw_only=True):
    absolute: Annotated[float, Meta(ge=0, description="The largest difference")] = 0
    relative: Annotated[float, Meta(ge=0, description="The same, as a share of the value")] = 0


class Commands(Section, frozen=True, kw_only=True):
    build: Annotated[str, Meta(description="A shell command that is run once, such as `make`")] = ""
    run: Annotated[str, Meta(min_length=1, description="A shell command, such as `./sum`")]
    toolchain: Annotated[
        tuple[Annotated[str, Meta(pattern="^/")], ...],
        Meta(description="Folders outside /usr that they need. Each one's `bin` joins the PATH"),
    ] = ()


class Check(Section, frozen=True, kw_only=True, tag=True, tag_field="kind"):
    """The keys that every kind of check has."""

    key: ClassVar[str]
    """The key that makes a check this kind."""
    reads_files: ClassVar[bool] = False
    """Whether the check is on what was handed in, and not on what the work does."""
    runs_program: ClassVar[bool] = False
    """Whether the check runs the work as a whole program."""
    is_generated: ClassVar[bool] = False
    """Whether the check's inputs are generated, so that more of them can be."""

    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$", description="A short name, unique here")]
    marks: Annotated[Decimal, Meta(description="What the check is worth")]
    title: Annotated[str, Meta(description="What students see in place of the id")] = ""
    hint: Annotated[str, Meta(description="Shown when marks are lost")] = ""
    hidden: Annotated[bool, Meta(description="Students see the mark but no inputs")] = False
    partial: Annotated[bool, Meta(description="Give marks for each case or test passed")] = False
    extra: Annotated[
        bool, Meta(description="Its marks add to the score, and not to the maximum")
    ] = False
    needs: Annotated[tuple[str, ...], Meta(description="Earlier checks that must pass")] = ()
    allow_hollow: Annotated[
        bool, Meta(description="Accept the check although work that does nothing passes it")
    ] = False
    follow_through: Annotated[
        tuple[Name, ...],
        Meta(description="If it fails, try again with the reference's version of these helpers"),
    ] = ()
    limits: Limits = Limits()
    file: Annotated[
        str | None, Meta(description="The file of a project that it is on, if not the scheme's")
    ] = None
    function: Annotated[Name | None, Meta(description="The function that the rules apply to")] = (
        None
    )
    forbid: Annotated[
        tuple[Name, ...],
        Meta(description="mutation, loops, comprehensions, recursion, or names"),
    ] = ()
    require: Annotated[
        tuple[Name, ...], Meta(description="Functions to call, or loops, comprehensions, recursion")
    ] = ()

    @property
    def label(self) -> str:
        return self.title or self.id

    @property
    def test_paths(self) -> tuple[str, ...]:
        """Lists the staff's tests that the check names, each as `path` or `path::name`."""
        return ()

    @property
    def subjects(self) -> tuple[str, ...]:
        """Lists the texts in which the check names the student's functions."""
        return (self.function,) if self.function else ()


class RulesCheck(Check, frozen=True, kw_only=True):
    """A check that has only `forbid` or `require`."""

    key = "function"


class CasesCheck(Check, frozen=True, kw_only=True):
    """A check that gives everyone the same inputs, and compares with the reference's answers."""

    validator: Annotated[
        Name | None, Meta(description="In the support file: decides whether an answer is right")
    ] = None
    tolerance: Annotated[
        Annotated[float, Meta(ge=0)] | Tolerance | None,
        Meta(description="How far a float may be out; a plain number is an absolute difference"),
    ] = None
    raises: Annotated[
        tuple[Name, ...], Meta(description="Exceptions of the reference's that are answers")
    ] = ()
    ignore: Annotated[
        tuple[Ignorable, ...],
        Meta(description="What does not count in a program's run, or a table"),
    ] = ()
    dice: Annotated[tuple[Dice, ...], Meta(description="Fixes what `random` gives")] = ()

    @property
    def full_tolerance(self) -> Tolerance | None:
        """Returns `tolerance` in its long form, in which a plain number is `absolute`."""
        if isinstance(self.tolerance, float | int):
            return Tolerance(absolute=self.tolerance)
        return self.tolerance


class CallsCheck(CasesCheck, frozen=True, kw_only=True):
    """A check whose cases call functions or read variables."""

    cell: _Cell = None
    strict_types: _StrictTypes = None
    take: _Take = None
    any_order: Annotated[bool, Meta(description="The result's items may be in any order")] = False
    arguments: Annotated[
        Literal["ignored", "unchanged", "changed"],
        Meta(description="Whether they must be left alone, or changed as the reference does"),
    ] = "ignored"
    prints: Annotated[
        Literal["ignored", "compared"], Meta(description="Whether what a function prints counts")
    ] = "ignored"


class ExamplesCheck(CallsCheck, frozen=True, kw_only=True):
    key = "examples"

    examples: Annotated[
        tuple[str, ...], Meta(description="`f(1)`, `f(1) == 2`, `f(1) raises E` or any expression")
    ] = ()
    shape_only: Annotated[
        bool, Meta(description="Compare only the type and size of each variable in `examples`")
    ] = False

    @property
    def subjects(self) -> tuple[str, ...]:
        return *super().subjects, *self.examples


class CompareCheck(CallsCheck, frozen=True, kw_only=True):
    key = "compare"
    is_generated = True

    compare: _Compare = None
    inputs: _Inputs = None
    cases: _CaseCount = None

    @property
    def subjects(self) -> tuple[str, ...]:
        return *super().subjects, str(self.compare)


class ProgramCheck(CasesCheck, frozen=True, kw_only=True):
    """A check whose cases run the whole program."""

    runs_program = True

    prompts: Annotated[
        Literal["ignored", "compared"], Meta(description="Whether a program's prompts count")
    ] = "ignored"
    exact: Annotated[bool, Meta(description="Every character of a program's output counts")] = False
    contains: Contains = ()
    matches: Matches = ()
    rejects: Rejects = ()


class StdinCheck(ProgramCheck, frozen=True, kw_only=True):
    key = "stdin"

    stdin: Annotated[
        tuple[str, ...], Meta(description="Run the whole program on each of these inputs")
    ] = ()


class RunsCheck(ProgramCheck, frozen=True, kw_only=True):
    key = "runs"

    runs: Annotated[
        tuple[RunSpec, ...],
        Meta(description="Run the whole program, and compare its output, exit status and files"),
    ] = ()


class CompareProgramCheck(ProgramCheck, frozen=True, kw_only=True):
    """`compare: __main__`."""

    key = "compare"
    is_generated = True

    compare: _Compare = PROGRAM
    inputs: _Inputs = None
    cases: _CaseCount = None


class ScriptedCheck(Check, frozen=True, kw_only=True):
    """`pytest`: tests written for grader, which reach the work through a fixture."""

    key = "pytest"

    pytest: Annotated[
        str,
        Meta(description="New tests, on the `submission` fixture. For existing ones, use `suite`"),
    ] = ""
    cell: _Cell = None
    strict_types: _StrictTypes = None
    take: _Take = None

    @property
    def test_paths(self) -> tuple[str, ...]:
        return (self.pytest,)


class SuiteCheck(Check, frozen=True, kw_only=True):
    key = "suite"

    suite: Annotated[
        str | tuple[str, ...],
        Meta(description="The course's own tests: a file, a folder, `file::name`, or a list"),
    ] = ()
    visibility: Annotated[
        Literal["visible", "after_due_date", "after_published", "hidden"],
        Meta(description="For each test of the suite that has no `@visibility` of its own"),
    ] = "visible"
    commands: Annotated[
        Commands | None,
        Meta(description="Builds and runs the tests. `run` writes JUnit XML to `$JUNIT_XML`"),
    ] = None

    @property
    def test_paths(self) -> tuple[str, ...]:
        return (self.suite,) if isinstance(self.suite, str) else self.suite


class DoctestsCheck(Check, frozen=True, kw_only=True):
    key = "doctests"

    doctests: Annotated[
        Name | tuple[Name, ...],
        Meta(description="Functions and classes whose docstrings in the reference are run"),
    ] = ()


class QuestionTest(Section, frozen=True, kw_only=True):
    code: Annotated[str, Meta(min_length=1, description="The test, in the form of `run_as`")]
    name: Annotated[str, Meta(description="What students see it called")] = ""
    points: Annotated[
        Decimal | None, Meta(description="Its share of the marks, under `partial`")
    ] = None
    hidden: Annotated[bool, Meta(description="Students see only whether it passed")] = False
    hint: Annotated[str, Meta(description="Shown when it fails")] = ""
    success_message: Annotated[
        str, Meta(description="Shown when the whole check passes, unless this test is hidden")
    ] = ""
    group: Annotated[
        str, Meta(description="Tests of one group earn their points only if all of them pass")
    ] = ""
    setup: Annotated[str, Meta(description="Runs before `code`")] = ""
    teardown: Annotated[str, Meta(description="Runs after `code`")] = ""


class QuestionCheck(Check, frozen=True, kw_only=True):
    """`tests`: a question of an Otter, ok or nbgrader course."""

    key = "tests"

    tests: Annotated[
        tuple[QuestionTest, ...], Meta(description="Tests that run among the work's variables")
    ] = ()
    run_as: Annotated[
        Literal["doctest", "ok", "function", "cell"],
        Meta(description="A doctest, as in Otter or ok; Otter's function; or nbgrader's cell"),
    ] = "doctest"
    question: Annotated[
        str, Meta(description="Its name in the notebook's check cell or test cell, if not the id")
    ] = ""


class Bug(Section, frozen=True, kw_only=True):
    file: Annotated[str, Meta(description="A copy of the reference with a mistake in it")]
    hint: Annotated[str, Meta(description="For students whose tests let it through")] = ""
    marks: Annotated[Decimal | None, Meta(description="In place of an equal share")] = None


class CoverageMarks(Section, frozen=True, kw_only=True):
    marks: Annotated[Decimal, Meta(description="How many of the check's marks are for coverage")]
    target: Annotated[
        float, Meta(gt=0, le=100, description="The percentage of lines and branches that earns all")
    ] = 100


class StudentTestsCheck(Check, frozen=True, kw_only=True):
    key = "student_tests"
    reads_files = True

    student_tests: Annotated[
        str, Meta(description="The tests that students write: `test_lab.py`, or `tests/*.py`")
    ] = ""
    bugs: Annotated[
        Annotated[int, Meta(ge=1, le=200)] | tuple[str | Bug, ...],
        Meta(description="Wrong versions of the reference, or how many to generate"),
    ] = ()
    coverage: Annotated[
        CoverageMarks | None, Meta(description="Marks for how much of their own code is tested")
    ] = None

    @property
    def listed_bugs(self) -> list[Bug]:
        listed = () if isinstance(self.bugs, int) else self.bugs
        return [Bug(file=bug) if isinstance(bug, str) else bug for bug in listed]

    @property
    def marks_for_coverage(self) -> Decimal:
        return self.coverage.marks if self.coverage else Decimal(0)

    @property
    def marks_for_bugs(self) -> Decimal:
        return self.marks - self.marks_for_coverage


class RuleCost(Section, frozen=True, kw_only=True):
    cost: Annotated[Decimal | None, Meta(description="In place of the check's `cost`")] = None
    cap: Annotated[Decimal | None, Meta(description="In place of the check's `cap`")] = None


class StyleCheck(Check, frozen=True, kw_only=True):
    key = "style"
    reads_files = True

    style: Annotated[
        str,
        Meta(
            description="ruff, flake8, pylint, pycodestyle, mypy, or a command that takes the "
            "files and prints `file:line: message`"
        ),
    ] = ""
    settings: Annotated[
        str | tuple[str, ...],
        Meta(description="The linter's settings file, and then any other files that it needs"),
    ] = ()
    cost: Annotated[Decimal | None, Meta(description="The marks that each finding takes off")] = (
        None
    )
    cap: Annotated[Decimal | None, Meta(description="The most that any one rule can take off")] = (
        None
    )
    rules: Annotated[
        dict[str, RuleCost], Meta(description="Another `cost` or `cap` for a rule, by its code")
    ] = {}
    noqa: Annotated[bool, Meta(description="Students may silence a finding with a comment")] = False
    student_settings: Annotated[
        bool, Meta(description="A student's own settings file replaces the course's")
    ] = False


GeneratedCheck = CompareCheck | CompareProgramCheck
AnyCheck = (
    ExamplesCheck
    | CompareCheck
    | StdinCheck
    | RunsCheck
    | CompareProgramCheck
    | ScriptedCheck
    | SuiteCheck
    | DoctestsCheck
    | QuestionCheck
    | StudentTestsCheck
    | StyleCheck
    | RulesCheck
)
_TYPES: tuple[type[AnyCheck], ...] = get_args(AnyCheck)
_KIND_KEYS = list(dict.fromkeys(kind.key for kind in _TYPES if kind is not RulesCheck))
# Stored schemes may have these keys where they have no effect, and must still open.
_IDLE_KEYS = {"strict_types", "take"}
_IDLE_UNDER_COMPARE = {"prompts", "any_order", "arguments", "prints", "cell"}


class CheckError(ValueError):
    """Keys that make no kind of check. `key` is the one at fault, if any is."""

    def __init__(self, key: str, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.key, self.advice = key, advice


@cache
def written_check() -> type[Section]:
    """Returns the type that a check is read as. YAML has no tag, so it has every kind's keys."""
    fields: dict[str, Any] = {}
    for kind in _TYPES:
        for field in msgspec.structs.fields(kind):
            default = () if field.required else (_default_of(field),)
            fields.setdefault(field.name, (field.name, field.type, *default))
    return msgspec.defstruct("Check", fields.values(), bases=(Section,), frozen=True, kw_only=True)  # type: ignore[return-value]


def _default_of(field: msgspec.structs.FieldInfo) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default


@cache
def _defaults(kind: type[Section]) -> dict[str, Any]:
    return {field.name: _default_of(field) for field in msgspec.structs.fields(kind)}


def given_keys(section: Section) -> dict[str, Any]:
    """Returns the keys that are not at their defaults."""
    unset = _defaults(type(section))
    values = msgspec.structs.asdict(section)
    return {name: value for name, value in values.items() if (name, value) not in unset.items()}


def typed_check(keys: Mapping[str, Any]) -> AnyCheck:
    """Makes the kind of check that the keys ask for. Raises `CheckError`."""
    kind = _kind_of(keys)
    idle = _IDLE_KEYS | _IDLE_UNDER_COMPARE if kind.key == "compare" else _IDLE_KEYS
    own = set(kind.__struct_fields__) - ({"partial"} if kind is RulesCheck else set())
    for name in keys:
        if name not in own and name not in idle:
            advice = f"Remove it; it belongs with {_owners_of(name)}."
            raise CheckError(name, f"`{name}` has no effect on this check", advice)
    return kind(**{name: value for name, value in keys.items() if name in own})


def _kind_of(keys: Mapping[str, Any]) -> type[AnyCheck]:
    given = [key for key in _KIND_KEYS if keys.get(key)]
    if len(given) > 1:
        cause = f"a check cannot have both `{given[0]}` and `{given[1]}`"
        raise CheckError(given[1], cause, "Split it into two checks.")
    if keys.get("compare") == PROGRAM:
        return CompareProgramCheck
    if given:
        return next(kind for kind in _TYPES if kind.key == given[0])
    if keys.get("function") and (keys.get("forbid") or keys.get("require")):
        return RulesCheck
    advice = f"Add one of {', '.join(_KIND_KEYS)}; or `function` with `forbid` or `require`."
    raise CheckError("", f"the check `{keys['id']}` has nothing to check", advice)


def _owners_of(name: str) -> str:
    owners = [kind for kind in _TYPES if name in kind.__struct_fields__ and kind is not RulesCheck]
    if all(issubclass(kind, ProgramCheck) for kind in owners):
        return "a whole program"
    return " or ".join(dict.fromkeys(kind.key for kind in owners))
