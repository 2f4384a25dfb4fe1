"""A course's tests as the plan holds them. Marking needs nothing else from the course's folder."""

from typing import Literal

from msgspec import Struct

Runner = Literal["unittest", "pytest", "doctest"]


class PlannedTest(Struct, frozen=True, omit_defaults=True):
    id: str
    """As pytest writes it: `file::Class::name[parameters]`. A docstring has its owner's name."""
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


class FrozenSuite(Struct, frozen=True, omit_defaults=True):
    runner: Runner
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
    plugins: tuple[str, ...] = ()
    """The modules of the installed pytest plugins that it needs."""
    libraries: tuple[str, ...] = ()
    """The installed top-level modules that it needs."""
    consulted: tuple[str, ...] = ()
    """Each path that the tests looked for, found or not. A folder that they listed ends in `/`."""
    docstrings: dict[str, str] = {}
    imports: tuple[str, ...] = ()
    """The reference's statements that import libraries, for its docstrings' examples."""
    other_modules: tuple[str, ...] = ()
    """The files that the tests expect students to hand in besides the scheme's `file`."""
    doubtful_helpers: tuple[str, ...] = ()
    """Those of `files` that lie beside the reference, and might be a part of the solution."""
    is_script: bool = False
    """Importing the reference runs a program, so a test that imports the work means to run it."""
    own_reaches: tuple[str, ...] = ()
    """What the guards report even with the reference, and so is the course's own doing."""
    fails_to_tear_down: bool = False
    """Even with the reference, tearing down a class or a module raises an error."""

    @property
    def functions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for test in self.tests for name in test.functions))

    @property
    def collected(self) -> int:
        return len(self.found)

    @property
    def is_weighted(self) -> bool:
        return any(test.weight for test in self.tests)
