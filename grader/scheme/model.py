"""What a scheme may say. Validation and the JSON Schema both come from these types."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta

from grader.scheme.checks import AnyCheck, Limits, SuiteCheck
from grader.scheme.policy import Criterion, LatePolicy
from grader.scheme.section import Section

FORMAT = 1


class Misconception(Section, frozen=True, kw_only=True):
    name: Annotated[str, Meta(description="What staff call the mistake")]
    file: Annotated[str, Meta(description="An implementation that makes it")]
    hint: Annotated[str, Meta(description="For students whose answers match on every case")]


class Sample(Section, frozen=True, kw_only=True):
    path: Annotated[str, Meta(description="A file, folder or archive, relative to the scheme")]
    marks: Annotated[
        Decimal | dict[str, Decimal],
        Meta(description="The total that it must get, or the marks for some checks, by id"),
    ]


class Repairs(Section, frozen=True, kw_only=True):
    cost: Annotated[Decimal, Meta(description="Marks taken, once, if any repair was needed")]


class Imported(Section, frozen=True, kw_only=True):
    source: Annotated[str, Meta(description="The file that `grader init` imported")]
    questions: Annotated[
        tuple[str, ...], Meta(description="The checks and criteria that the next import replaces")
    ] = ()


class CommonKeys(Section, frozen=True, kw_only=True):
    """The top level of a scheme, apart from the sections that languages add."""

    format: Annotated[int, Meta(ge=1, description="The version of the scheme format")]
    title: Annotated[str, Meta(description="The assignment's name")]
    file: Annotated[str, Meta(description="What is handed in: `lab.py`, `lab.ipynb`, `lab.scala`")]
    reference: Annotated[str, Meta(description="The model answer, relative to this file")]
    checks: Annotated[tuple[AnyCheck, ...], Meta(min_length=1)]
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
    withhold: Annotated[
        tuple[str, ...], Meta(description="Those under `provide` that a bundle must leave out")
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
    extra_cap: Annotated[
        Decimal | None, Meta(description="The most that all the extra credit together can add")
    ] = None
    late: LatePolicy | None = None
    imported: Imported | None = None


class Scheme(CommonKeys, frozen=True, kw_only=True):
    sections: dict[str, Any] = {}
    """Each language's own section, as plain data, by its key."""
    whole: "Scheme | None" = None
    """The project's scheme, if this is the part of it for one file."""
    project: tuple[str, ...] = ()
    """In such a part, every file of the project."""

    @property
    def runs_program(self) -> bool:
        """Returns True if any check runs the work as a whole program."""
        return any(check.runs_program for check in self.checks)

    @property
    def suites(self) -> list[SuiteCheck]:
        return [check for check in self.checks if isinstance(check, SuiteCheck)]

    @property
    def file_name(self) -> str:
        """Returns `file` without its folder. A package's `lab/__init__.py` is `lab.py`."""
        return self.file.replace("/__init__.py", ".py").rpartition("/")[2]
