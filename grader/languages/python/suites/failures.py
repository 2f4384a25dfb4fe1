"""Why one of a suite's tests did not pass, in words."""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache
from textwrap import dedent

from msgspec.structs import replace

from grader.core.results.model import Failure, Place
from grader.core.values.decoding import read_python
from grader.core.values.difference import difference_in_text
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.languages.protocol.worker import Raised
from grader.languages.python.suites.protocol import Problem, TestReport
from grader.languages.tracebacks import error_variant, short_traceback
from grader.sandbox.process import Stopped

_LONGEST_MESSAGE, _LONGEST_VALUE = 1500, 1000
_LONGEST_TEST = 280
_ASSERTIONS = ("AssertionError", "Failed")
_LISTS_DIFFER = re.compile("(List|Tuple|Sequence)s differ: ")
"""How unittest opens a dozen lines that say no more than the marked difference does."""


def summary_for_staff(what: TestReport | Problem | Stopped | None) -> str:
    """Says briefly, for staff, how a test or a file failed on the reference."""
    problem = what.problem if isinstance(what, TestReport) else what
    if isinstance(problem, Stopped):
        return f"it {problem.what_happened}"
    if problem is None:
        return "it did not run"
    if problem.skipped is not None:
        return f"skipped: {problem.skipped}"
    at = " at {}:{}".format(*problem.test_line) if problem.test_line else ""
    if problem.raised is None:
        return f"{problem.example.strip()} gave {problem.got.strip() or 'nothing'}"
    return " ".join(f"{_error_text(problem.raised)}{at}".split())


class Explainer:
    def __init__(
        self, course: Mapping[str, bytes], modules: Mapping[str, str], build: Build
    ) -> None:
        """`modules` gives the name in `build.sources` of each student's file in the worker."""
        self._course, self._modules, self._sources = course, modules, build.sources
        self._build = build

    def failure(self, problem: Problem) -> Failure:
        if problem.skipped is not None:
            reason = printable(problem.skipped, 300)
            summary = f"This test was skipped for your code, so it has failed: {reason}"
            return Failure("test", summary.removesuffix(": "), mistake="skipped")
        failure = (
            self._raised(problem, problem.raised) if problem.raised else _wrong_output(problem)
        )
        if problem.example:
            expected = printable(problem.want.removesuffix("\n"), _LONGEST_VALUE)
            call = printable(problem.example.strip(), _LONGEST_VALUE)
            point = difference_in_text(expected, failure.returned) if problem.got else None
            return replace(failure, call=call, expected=expected or "(nothing)", difference=point)
        code = [self._statement(problem.test_line), problem.part and f"# with {problem.part}"]
        return replace(failure, test_code=printable("\n".join(filter(None, code)), _LONGEST_VALUE))

    def _raised(self, problem: Problem, raised: Raised) -> Failure:
        kind = printable(raised.types[0] if raised.types else "an exception", 80)
        places = self._places(raised)
        if not places and not set(raised.types).isdisjoint(_ASSERTIONS):
            message = printable(raised.message.strip(), _LONGEST_MESSAGE) or "This test failed."
            compared = tuple(printable(value, _LONGEST_VALUE) for value in problem.compared[:2])
            # A runner's further lines vary with its version.
            first_line = message.partition("\n")[0]
            mistake = f"assertion {problem.part} {compared or first_line}"
            # `approx` is written with its tolerance, and the texts differ where the values agree.
            is_exact = problem.for_equality and len(compared) == 2 and "±" not in "".join(compared)
            point = difference_in_text(*compared) if is_exact else None
            if point and _LISTS_DIFFER.match(message):
                own_words = message.partition("\n")[2].partition(" : ")[2]
                message = f"{first_line}\n{own_words}".strip()
            return Failure(
                "test", message, compared=compared, mistake=printable(mistake), difference=point
            )
        if kind == "MemoryError":
            summary = "Your code needed more memory than is allowed."
            return Failure("limit", summary, limit="memory", places=places, mistake="memory")
        if kind == "NotImplementedError" and places:
            summary = f"`{places[-1].function}` has not been written yet."
        elif places:
            summary = f"Your code raised {kind} {places[-1].where}."
        elif "ImportError" in raised.types:
            summary = "The test could not import what it needs from your code."
        else:
            summary = f"The test raised {kind} when it used your code."
        text = printable(_error_text(raised), _LONGEST_VALUE)
        mistake = f"raised {kind}" if places else text
        failure = Failure("exception", summary, raised=text, places=places, error_type=kind)
        return replace(failure, mistake=mistake, variant=error_variant(kind, raised.message))

    def _places(self, raised: Raised) -> tuple[Place, ...]:
        frames = [
            self._build.place(name, line, printable(function, 80))
            for file, line, function in raised.frames
            if (name := self._modules.get(file, "")) in self._sources
            and 0 < line <= self._sources[name].count("\n") + 1
        ]
        return short_traceback(frames)

    def _statement(self, test_line: tuple[str, int] | None) -> str:
        if test_line is None or test_line[0] not in self._course:
            return ""
        return _statements(self._course[test_line[0]]).get(test_line[1], "")


def _wrong_output(problem: Problem) -> Failure:
    got = printable(problem.got.removesuffix("\n"), _LONGEST_VALUE)
    summary = "This example from the docstring gave something else."
    mistake = printable(f"example {problem.example} {got}")
    return Failure("answer", summary, returned=got or "(nothing)", mistake=mistake)


def _error_text(raised: Raised) -> str:
    # An ImportError ends with the path of the module, which says nothing here.
    message = re.sub(r" \(\S+\.py\)$", "", raised.message)
    return f"{''.join(raised.types[:1])}: {message}".removesuffix(": ")


@lru_cache(maxsize=64)
def _statements(source: bytes) -> dict[int, str]:
    """Returns, for each line of a test file, its statement and the few that lead up to it."""
    text = read_python(source).text
    lines = text.split("\n")
    found: dict[int, str] = {}
    try:
        nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)]
    except SyntaxError:
        return {}
    bodies: dict[int, int] = {}
    for node in nodes:  # Outer statements come first.
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            body = node.body[1:] if ast.get_docstring(node) else node.body
            if body:
                start = body[0].lineno
                bodies |= dict.fromkeys(range(start, (node.end_lineno or 0) + 1), start)
        first, last = node.lineno, node.end_lineno or node.lineno
        # What `with raises(...)` checks is in its body.
        if not isinstance(node, ast.With) and (inner := getattr(node, "body", None)):
            last = max(inner[0].lineno - 1, first)
        # In `x = f(1)` and then `assert x == 2`, the assertion alone says little.
        from_start = dedent("\n".join(lines[bodies.get(first, first) - 1 : last]))
        is_short = len(from_start) <= _LONGEST_TEST
        code = from_start if is_short else dedent("\n".join(lines[first - 1 : last]))
        found |= dict.fromkeys(range(first, last + 1), code)
    return found
