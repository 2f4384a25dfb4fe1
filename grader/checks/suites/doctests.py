"""`doctests`: the examples in the reference's docstrings, run on the student's code."""

import ast
from pathlib import PurePosixPath

from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.reference import Answered, Reference
from grader.checks.suites.frozen import FrozenSuite
from grader.checks.suites.plan import PlannedSuite
from grader.checks.verdict import Verdict
from grader.core.errors import suggest
from grader.languages.api import Build
from grader.languages.capabilities.testing import TestRunner
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import DoctestsCheck
from grader.scheme.yaml_file import Key


class Doctests(Kind[DoctestsCheck, PlannedSuite]):
    capability = TestRunner

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedSuite]:
        from grader.checks.suites.docstrings import docstrings_in, library_imports
        from grader.checks.suites.planning import Planner
        from grader.checks.suites.surveying import Surveyor

        key, context = (*key, self.spec.key), reference.context
        try:
            tree = ast.parse(next(iter(context.reference.sources.values())))
            found = docstrings_in(tree, PurePosixPath(context.plan.scheme.file_name).stem)
        except ValueError as error:
            cause = f"a docstring of the reference's cannot be read: {error}"
            raise reference.error(key, cause, "Mend it, as `python -m doctest` asks.") from None
        names = self.spec.doctests
        chosen: dict[str, str] = {}
        for name in [names] if isinstance(names, str) else names:
            owner = f"{name.replace('.', '::')}::"
            its = {each: text for each, text in found.items() if f"{each}::".startswith(owner)}
            if not its:
                advice = suggest(name, [each.replace("::", ".") for each in found])
                cause = f"the reference has no docstring with `>>>` examples for `{name}`"
                raise reference.error(key, cause, advice or "Write some, or correct the name.")
            chosen |= its
        imports = tuple(library_imports(tree))
        suite = FrozenSuite("doctest", tuple(chosen), docstrings=chosen, imports=imports)
        surveyor = Surveyor(PlannedSuite(spec=self.spec, limits=limits), reference, key)
        return Planner(surveyor).freeze(suite, surveyor.survey(suite))

    def run(self, check: PlannedSuite, build: Build, context: Context) -> Verdict:
        from grader.checks.suites.scoring import run_suite

        return run_suite(check, build, context)

    def passed_parts(self, check: PlannedSuite, build: Build, context: Context) -> list[str]:
        return [test.id for test in self.run(check, build, context).tests if not test.failure]
