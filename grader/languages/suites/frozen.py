"""A course's tests as the plan holds them. Marking needs nothing else from the course's folder."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
"""From the least secret to the most."""
QUESTION = "question:"
"""Begins the `runner` of a `tests` check, whose `docstrings` hold the text of each test."""
STAGE_BREAK = "\n\n# ---- next stage ----\n\n"
"""Parts the set-up, the code and the tear-down in such a text."""


class PlannedTest(Struct, frozen=True, omit_defaults=True):
    id: str
    """In every language it is `file::Class::name[parameters]`. A docstring has its owner's name."""
    title: str = ""
    weight: float | None = None
    visibility: str = "visible"
    hide_errors: str = ""
    """What students are told in place of why it failed."""
    leaderboard: bool = False
    functions: tuple[str, ...] = ()
    """Those of the reference's that it calls."""
    skips: int = 0
    """How many of its subtests the reference skips."""
    wildcards: tuple[str, ...] = ()
    """The classes that equal everything, such as that of `mock.ANY`, which it uses on purpose."""
    seconds: float = 0
    """The CPU time that the reference took."""
    has_visibility: bool = False
    """Whether a decorator gave it its `visibility`. If not, the check's default applies."""

    @property
    def is_open(self) -> bool:
        """Returns True if a student may see at once why the test failed."""
        return self.visibility == "visible" and not self.hide_errors


class Part(Struct, frozen=True):
    """Some tests of a suite, which run in workers that hold none of its more secret tests."""

    tests: tuple[str, ...]
    """The ids of the tests whose results come from this part."""
    runs: tuple[str, ...]
    """The same ids, and those of the less secret tests, which they may build on."""
    files: dict[str, bytes]
    """What these tests use of the suite's files, with the other tests blanked out."""


class FrozenSuite(Struct, frozen=True, omit_defaults=True):
    """A language needs only `runner`, `targets`, `files` and `tests`. The rest is optional.

    Bundles store this, and results hold a hash of its `repr`, so no field may move or be renamed.
    """

    runner: str
    """The language's own name for what runs the tests, such as `pytest`."""
    targets: tuple[str, ...]
    """Each is a file, `file::name`, or the owner of a docstring."""
    files: dict[str, bytes] = {}
    """By their paths from the scheme. A path that ends in `/` is a folder."""
    tests: tuple[PlannedTest, ...] = ()
    """Those that pass on the reference, which are those that count, in the order that they run."""
    found: tuple[str, ...] = ()
    """Every test, whether it counts or not. No other is run."""
    not_run: tuple[str, ...] = ()
    """Tests that even the reference does not finish."""
    settings: str = ""
    """Which of the files has pytest's settings."""
    ignore_addopts: bool = False
    """Set only in bundles that were made when planning dropped options that pytest refused."""
    plugins: tuple[str, ...] = ()
    """The modules of the installed pytest plugins that it is run with."""
    libraries: tuple[str, ...] = ()
    """The installed top-level modules that it needs."""
    consulted: tuple[str, ...] = ()
    """Each path that the tests looked for, found or not. A folder that they listed ends in `/`."""
    docstrings: dict[str, str] = {}
    imports: tuple[str, ...] = ()
    """The reference's statements that import libraries, for its docstrings' examples."""
    other_modules: tuple[str, ...] = ()
    """The files that the tests expect students to hand in besides the scheme's `file`."""
    beside_reference: dict[str, str] = {}
    """For each of `files` that was found beside the reference, its true path from the scheme."""
    outputs: tuple[str, ...] = ()
    """The files that the reference writes, of which no worker starts with a copy."""
    is_script: bool = False
    """Importing the reference runs a program, so a test that imports the work means to run it."""
    own_reaches: tuple[str, ...] = ()
    """What the guards report even with the reference, and so is the course's own doing."""
    parts: tuple[Part, ...] = ()
    """If some tests are hidden, the others, least secret first. The rest run with all the files."""
    in_weighted_suite: bool = False
    """This is a part of a suite that has weights, though its own tests may have none."""

    def narrowed_to(self, part: Part) -> "FrozenSuite":
        """Returns the suite as a part's workers get it. Even a hidden test's name is left out."""
        return replace(
            self,
            targets=tuple(dict.fromkeys(test.partition("::")[0] for test in part.runs)),
            files=part.files,
            tests=tuple(test for test in self.tests if test.id in part.runs),
            found=tuple(test for test in self.found if test in part.runs),
            not_run=tuple(test for test in self.not_run if test in part.runs),
            docstrings={k: text for k, text in self.docstrings.items() if k in part.runs},
            parts=(),
            in_weighted_suite=self.is_weighted,
        )

    @property
    def is_question(self) -> bool:
        return self.runner.startswith(QUESTION)

    @property
    def functions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for test in self.tests for name in test.functions))

    @property
    def test_files(self) -> set[str]:
        return {test.partition("::")[0] for test in self.found}

    @property
    def collected(self) -> int:
        return len(self.found)

    @property
    def is_weighted(self) -> bool:
        return self.in_weighted_suite or any(test.weight for test in self.tests)
