from contextlib import ExitStack
from functools import cache

import pytest

from grader.sandbox.sandbox import Sandbox
from helpers import Course, write_scheme
from sandbox.rig import CHECKS, REFERENCE, isolation, submission


@pytest.fixture(scope="session")
def sandbox_for():
    """One shared sandbox for each name that `isolation` knows."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(Sandbox(isolation=isolation(name))))


@pytest.fixture(scope="session")
def lab(sandbox_for, tmp_path_factory):
    """The two-check course that `submission` answers, under an isolation and limits."""

    @cache
    def make(name, limits=""):
        folder = tmp_path_factory.mktemp("staff")
        scheme = write_scheme(folder, REFERENCE, CHECKS, f"limits: {{{limits}}}")
        return Course(scheme, sandbox_for(name))

    return make


@pytest.fixture
def attempt(lab):
    """Marks a body, and sees to it that whatever happened cost no more than its own check."""

    def run(name, body, limits=""):
        result = lab(name, limits).mark(submission(body))
        assert (result.status, result.checks[1].status) == ("graded", "passed"), result.reason
        return result.checks[0]

    return run
