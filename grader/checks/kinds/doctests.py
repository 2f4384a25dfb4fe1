"""`doctests`: the examples in the reference's docstrings, run on the student's code."""

import ast
from pathlib import PurePosixPath

from grader.checks.context import Context
from grader.checks.kinds.base import Kind
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.suites.frozen import FrozenSuite
from grader.checks.verdict import Verdict
from grader.core.errors import suggest
from grader.languages.base import Program
from grader.scheme.yaml_file import Key


class Doctests(Kind):
    key = "doctests"
    options = frozenset({"partial"})

    def plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        from grader.checks.suites.docstrings import docstrings_in, library_imports
        from grader.checks.suites.planning import Planner
        from grader.checks.suites.surveying import Surveyor

        key, context = (*key, self.key), reference.context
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
        surveyor = Surveyor(check, reference, key)
        return Planner(surveyor).freeze(suite, surveyor.survey(suite))

    def run(self, check: PlannedCheck, program: Program, context: Context) -> Verdict:
        from grader.checks.suites.scoring import run_suite

        return run_suite(check, program, context)
