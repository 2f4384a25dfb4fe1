"""What a scheme may say. Validation and the JSON Schema both come from these types."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta

from grader.scheme.policy import Criterion, LatePolicy
from grader.scheme.runs import Contains, Dice, Ignorable, Matches, Rejects, Run
from grader.scheme.samples import Sample
from grader.scheme.section import Section

FORMAT = 1
NAMED_RULES = ("mutation", "loops", "comprehensions", "recursion")
PROGRAM = "__main__"
"""A whole program is checked as a function of this name, from its input to its output."""

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Multiple = Annotated[str, Meta(pattern=r"^\d+(\.\d+)? ?[x×]$")]
Name = Annotated[str, Meta(pattern=r"^[^\W\d][\w.]*$")]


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


class Tolerance(Section, frozen=True, kw_only=True):
    absolute: Annotated[float, Meta(ge=0, description="The largest difference")] = 0
    relative: Annotated[float, Meta(ge=0, description="The same, as a share of the value")] = 0


class Check(Section, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$", description="A short name, unique here")]
    marks: Annotated[Decimal, Meta(description="What the check is worth")]
    title: Annotated[str, Meta(description="What students see in place of the id")] = ""
    hint: Annotated[str, Meta(description="Shown when marks are lost")] = ""
    hidden: Annotated[bool, Meta(description="Students see the mark but no inputs")] = False
    partial: Annotated[bool, Meta(description="Give marks for each case or test passed")] = False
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

    examples: Annotated[
        tuple[str, ...], Meta(description="`f(1)`, `f(1) == 2`, `f(1) raises E` or `total`")
    ] = ()
    compare: Annotated[
        Name | None, Meta(description="A function to compare with the reference")
    ] = None
    stdin: Annotated[
        tuple[str, ...], Meta(description="Run the whole program on each of these inputs")
    ] = ()
    runs: Annotated[
        tuple[Run, ...],
        Meta(description="Run the whole program, and compare its output, exit status and files"),
    ] = ()
    pytest: Annotated[str | None, Meta(description="`file.py` or `file.py::test_name`")] = None
    suite: Annotated[
        str | tuple[str, ...],
        Meta(description="The course's own tests: a file, a folder, `file::name`, or a list"),
    ] = ()
    visibility: Annotated[
        Literal["visible", "after_due_date", "after_published", "hidden"],
        Meta(description="For each test of the suite that has no `@visibility` of its own"),
    ] = "visible"
    doctests: Annotated[
        Name | tuple[Name, ...],
        Meta(description="Functions and classes whose docstrings in the reference are run"),
    ] = ()
    cell: Annotated[
        str | None,
        Meta(description="Run a notebook only up to the cell with this tag, comment or heading"),
    ] = None
    function: Annotated[Name | None, Meta(description="The function that the rules apply to")] = (
        None
    )

    inputs: Annotated[
        Name | None,
        Meta(description="In the support file: a strategy or an iterable of argument tuples"),
    ] = None
    cases: Annotated[
        Annotated[int, Meta(ge=1, le=100_000)] | None,
        Meta(description="How many cases to generate; 100 unless `inputs` is an iterable"),
    ] = None
    validator: Annotated[
        Name | None, Meta(description="In the support file: decides whether an answer is right")
    ] = None
    strict_types: Annotated[bool | None, Meta(description="Overrides the scheme's setting")] = None
    tolerance: Annotated[
        Annotated[float, Meta(ge=0)] | Tolerance | None,
        Meta(description="How far a float may be out; a plain number is an absolute difference"),
    ] = None
    any_order: Annotated[bool, Meta(description="The result's items may be in any order")] = False
    shape_only: Annotated[
        bool, Meta(description="Compare only the type and size of each variable in `examples`")
    ] = False
    raises: Annotated[
        tuple[Name, ...], Meta(description="Exceptions of the reference's that are answers")
    ] = ()
    arguments: Annotated[
        Literal["ignored", "unchanged", "changed"],
        Meta(description="Whether they must be left alone, or changed as the reference does"),
    ] = "ignored"
    take: Annotated[
        Annotated[int, Meta(ge=1, le=1_000_000)] | None,
        Meta(description="How many items to draw from a generator"),
    ] = None
    prints: Annotated[
        Literal["ignored", "compared"], Meta(description="Whether what a function prints counts")
    ] = "ignored"
    prompts: Annotated[
        Literal["ignored", "compared"], Meta(description="Whether a program's prompts count")
    ] = "ignored"
    exact: Annotated[bool, Meta(description="Every character of a program's output counts")] = False
    ignore: Annotated[
        tuple[Ignorable, ...],
        Meta(description="What does not count in a program's run, or a table"),
    ] = ()
    contains: Contains = ()
    matches: Matches = ()
    rejects: Rejects = ()
    dice: Annotated[tuple[Dice, ...], Meta(description="Fixes what `random` gives")] = ()

    forbid: Annotated[
        tuple[Name, ...],
        Meta(description="mutation, loops, comprehensions, recursion, or names"),
    ] = ()
    require: Annotated[
        tuple[Name, ...], Meta(description="Functions to call, or loops, comprehensions, recursion")
    ] = ()

    @property
    def runs_program(self) -> bool:
        return bool(self.stdin or self.runs) or self.compare == PROGRAM

    @property
    def full_tolerance(self) -> Tolerance | None:
        """Returns `tolerance` in its long form, in which a plain number is `absolute`."""
        if isinstance(self.tolerance, float | int):
            return Tolerance(absolute=self.tolerance)
        return self.tolerance

    @property
    def suite_paths(self) -> tuple[str, ...]:
        return (self.suite,) if isinstance(self.suite, str) else self.suite

    @property
    def label(self) -> str:
        return self.title or self.id


class Misconception(Section, frozen=True, kw_only=True):
    name: Annotated[str, Meta(description="What staff call the mistake")]
    file: Annotated[str, Meta(description="An implementation that makes it")]
    hint: Annotated[str, Meta(description="For students whose answers match on every case")]


class Repairs(Section, frozen=True, kw_only=True):
    cost: Annotated[Decimal, Meta(description="Marks taken, once, if any repair was needed")]


class CommonKeys(Section, frozen=True, kw_only=True):
    """The top level of a scheme, apart from the sections that languages add."""

    format: Annotated[int, Meta(ge=1, description="The version of the scheme format")]
    title: Annotated[str, Meta(description="The assignment's name")]
    file: Annotated[str, Meta(description="What students hand in: `lab.py`, or `lab.ipynb`")]
    reference: Annotated[str, Meta(description="The model answer, relative to this file")]
    checks: Annotated[tuple[Check, ...], Meta(min_length=1)]
    support: Annotated[
        str | None, Meta(description="Input strategies, validators and the `draw` hook")
    ] = None
    handout: Annotated[str | None, Meta(description="The task, for students")] = None
    starter: Annotated[str | None, Meta(description="The file that students start from")] = None
    hand_in: Annotated[
        tuple[str, ...],
        Meta(description="What students write, such as `shop/*.py`. The rest is the course's"),
    ] = ()
    provide: Annotated[
        tuple[str, ...], Meta(description="Data and helper modules put beside every submission")
    ] = ()
    limits: Limits = Limits()
    strict_types: Annotated[bool, Meta(description="A list differs from a tuple")] = False
    repairs: Annotated[
        bool | Repairs, Meta(description="false turns repairs off; `cost` charges for them")
    ] = True
    locate: Annotated[bool, Meta(description="Look for the line to mend, in Python")] = False
    misconceptions: tuple[Misconception, ...] = ()
    samples: tuple[Sample, ...] = ()
    manual: tuple[Criterion, ...] = ()
    late: LatePolicy | None = None


class Scheme(CommonKeys, frozen=True, kw_only=True):
    sections: dict[str, Any] = {}
    """Each language's own section, as plain data, by its key."""
    whole: "Scheme | None" = None
    """The project's scheme, if this is the part of it for one file."""
    project: tuple[str, ...] = ()
    """In such a part, every file of the project."""

    @property
    def file_name(self) -> str:
        """Returns `file` without its folder. A package's `lab/__init__.py` is `lab.py`."""
        return self.file.replace("/__init__.py", ".py").rpartition("/")[2]
