"""The kinds of check. A new one is a module here, its key in `Check`, and an entry in `KINDS`."""

from grader.checks.kinds.base import Kind
from grader.checks.kinds.compare import Compare
from grader.checks.kinds.doctests import Doctests
from grader.checks.kinds.examples import Examples
from grader.checks.kinds.pytest import Pytest
from grader.checks.kinds.rules_only import RulesOnly
from grader.checks.kinds.runs import Runs
from grader.checks.kinds.stdin import Stdin
from grader.checks.kinds.suite import Suite
from grader.scheme.model import Check

KINDS: dict[str, type[Kind]] = {
    kind.key: kind for kind in (Examples, Compare, Stdin, Runs, Pytest, Suite, Doctests)
}


def kind_of(spec: Check) -> Kind:
    for key, kind in KINDS.items():
        if getattr(spec, key):
            return kind(spec)
    return RulesOnly(spec)
