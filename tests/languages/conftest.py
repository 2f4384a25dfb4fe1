import os
from contextlib import ExitStack
from functools import cache

import pytest

from grader.languages.scala.toolchain import VARIABLE
from grader.sandbox.sandbox import Sandbox
from helpers import Course, unavailable, write_scheme
from languages.scala.rig import need_compiler


@pytest.fixture(scope="session")
def sandboxes():
    """One for each compiler, which then stays warm from test to test."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(Sandbox()))


@pytest.fixture
def using(sandboxes, monkeypatch):
    """Chooses `python`, `scala2` (the compiler on the PATH) or `scala3`, and gives its sandbox."""

    def choose(name):
        monkeypatch.delenv(VARIABLE, raising=False)
        if name == "scala3":
            reason = "GRADER_TESTS_SCALAC3 does not name a Scala 3 compiler"
            monkeypatch.setenv(VARIABLE, os.getenv("GRADER_TESTS_SCALAC3") or unavailable(reason))
        if name != "python":
            need_compiler()
        return sandboxes(name)

    return choose


@pytest.fixture
def lab(using, tmp_path):
    """Makes a `Course` from the arguments of `write_scheme`."""

    def make(*arguments, compiler="scala2", **options):
        return Course(write_scheme(tmp_path / "staff", *arguments, **options), using(compiler))

    return make
