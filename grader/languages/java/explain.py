"""The words for what javac and JUnit report."""

import re
from collections.abc import Iterable, Mapping

from grader.core.results.model import Failure, Place
from grader.core.values.text import printable
from grader.languages.java.source import qualified, top_level_types
from grader.languages.tracebacks import error_variant, short_traceback

Frame = tuple[str, int, str]
"""The class or the file, the line and the method."""
_NO_SYMBOL = re.compile(r"cannot find symbol\s+symbol:\s+(\w+) (.*)")


def one_line(message: str) -> str:
    if missing := _NO_SYMBOL.match(message):
        return f"there is no {missing[1]} `{missing[2]}`"
    return "; ".join(" ".join(line.split()).removesuffix(";") for line in message.splitlines()[:3])


def own_frames(frames: Iterable[Frame], sources: Mapping[str, str]) -> list[Frame]:
    """Keeps the frames of a stack trace that are in these files, and puts the outermost first."""
    files = {
        qualified(name, text): file
        for file, text in sources.items()
        for name in top_level_types(text)
    }
    own = ((files.get(owner.partition("$")[0]), line, method) for owner, line, method in frames)
    return [(file, line, method) for file, line, method in own if file and line > 0][::-1]


def does_not_compile(message: str, place: Place | None = None) -> Failure:
    message = printable(one_line(message), 500)
    summary = f"This test does not compile with your code: {message}."
    if place:
        summary = f"{place.file} does not compile, at line {place.line}: {message}."
    places = (place,) if place else ()
    return Failure("exception", summary, places=places, error_type="CompileError", mistake=message)


def in_wrong_package(file: str, package: str) -> Failure:
    where = f"the package `{printable(package, 200)}`" if package else "no package"
    summary = f"{file} is in {where}, so the tests cannot find it. Check its `package` line."
    return Failure("exception", summary, error_type="CompileError", mistake="wrong package")


def failed_test(
    thrown: str,
    message: str,
    frames: list[Frame],
    work: Mapping[str, str],
    tests: Mapping[str, str],
) -> Failure:
    """`thrown` is `skipped`, `CompileError`, or a dot and the name of an exception."""
    if thrown == "CompileError":
        return does_not_compile(message)
    if thrown == "skipped":
        return Failure("test", "This test was skipped.", mistake="skipped")
    kind, message = printable(thrown[1:], 80), printable(message.strip(), 1000)
    places = short_traceback([Place(*frame) for frame in own_frames(frames, work)])
    code = ""
    for file, line, _ in own_frames(frames, tests)[-1:]:
        code = printable(_statement_at(tests[file], line), 500)
    if kind == "AssertionError" and not places:
        # The values are the mistake, and the test's id goes with them.
        summary = "An assertion in this test failed."
        return Failure("test", summary, raised=message, test_code=code, mistake=message)
    return Failure(
        "exception",
        f"Your code threw {kind} {places[-1].where}." if places else f"The test threw {kind}.",
        raised=f"{kind}: {message}" if message else kind,
        places=places,
        error_type=kind,
        test_code=code,
        mistake=f"{kind} {error_variant(kind, message)}",
    )


def _statement_at(source: str, line: int) -> str:
    """Returns a line, with those above and below it that its statement spreads over."""
    lines = [text.strip() for text in source.split("\n")]
    first = last = min(line, len(lines)) - 1
    while first and lines[first].startswith("."):
        first -= 1
    while last < min(line + 3, len(lines) - 1) and not lines[last].endswith((";", "{", "}")):
        last += 1
    return "\n    ".join(lines[first : last + 1])
