"""The words for code that did not finish: it was stopped, it raised, or it is not there."""

import re
from collections.abc import Sequence

from grader.core.errors import closest
from grader.core.results.model import Cause, Failure, Place
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.languages.protocol.worker import CRASH, UNDEFINED_BEHAVIOUR, EndlessLoop, Raised
from grader.languages.tracebacks import HANG_ADVICE, error_variant, short_traceback
from grader.languages.violations import subject_of
from grader.sandbox.process import Stopped
from grader.scheme.checks import PROGRAM

_ADVICE = {"CPU time": HANG_ADVICE, "output": " Look for a `{print}` in a loop that never ends."}


def places_of(function: str, build: Build) -> tuple[Place, ...]:
    place = build.locate(function) if function != PROGRAM else None
    return (place,) if place else ()


def explain_stop(function: str, stopped: Stopped, build: Build) -> Failure:
    advice = _ADVICE.get(stopped.limit, "").format(print=build.notation(function).word("print"))
    summary = f"{subject_of(function)} {stopped.what_happened}."
    places: tuple[Place, ...] = ()
    if not isinstance(stopped, EndlessLoop):
        summary += advice
    elif 0 < stopped.line <= build.sources.get(stopped.file, "").count("\n"):
        places = (build.place(stopped.file, stopped.line),)
    cause: Cause = "limit" if stopped.limit else "exception"
    mistake = f"stopped {function} {stopped.limit}"
    return Failure(cause, printable(summary), limit=stopped.limit, places=places, mistake=mistake)


def explain_missing(function: str, others: Sequence[str], build: Build) -> Failure:
    summary = f"There is no function called {subject_of(function)}."
    # Only names that are in the source: one made up at run time could spell out a hidden input.
    similar = closest(function, [name[:80] for name in others[:500]])
    mistake, variant = f"missing {function}", ""
    if similar and build.locate(similar):
        mistake, variant = f"{mistake} {printable(similar)}", "misnamed"
        summary += f" Did you mean to give that name to `{printable(similar)}`?"
    places = places_of(similar or function, build)
    return Failure("missing", summary, places=places, mistake=mistake, variant=variant)


def _explain_crash(subject: str, happened: str, places: tuple[Place, ...], build: Build) -> Failure:
    if places:
        file = f" of {places[-1].file}" if len(build.sources) > 1 else ""
        subject = f"Line {places[-1].line}{file}"
    variant = re.sub(r"`[^`]*`|-?\d+", "", happened)
    summary = f"{subject} {happened}."
    return Failure("exception", summary, places=places, variant=variant, mistake=variant)


def explain_exception(function: str, raised: Raised, build: Build) -> Failure:
    subject, notation = subject_of(function), build.notation(function)
    kind = printable(raised.types[0] if raised.types else "an exception", 80)
    lengths = {file: text.count("\n") + 1 for file, text in build.sources.items()}
    frames = [
        build.place(file, line, printable(name, 80))
        for file, line, name in raised.frames
        if 0 < line <= lengths.get(file, 0)
    ]
    places = short_traceback(frames)
    if kind in (CRASH, UNDEFINED_BEHAVIOUR):
        return _explain_crash(subject, printable(raised.message, 300), places, build)
    where = f" {places[-1].where}" if places else ""
    summary = {
        "NotImplementedError": f"{subject} has not been written yet.",
        "SyntaxError": f"{subject} cannot run, because of a syntax error{where}.",
        "CompileError": f"{subject} cannot run, because its file does not compile{where}.",
        "RecursionError": f"{subject} recursed too deeply{where}, and overflowed the stack.",
        "WrongDice": f"{subject} draws its random number from the wrong range{where}.",
        "SystemExit": f"{subject} exited the program{where}, instead of returning.",
    }.get(kind, f"{subject} raised {kind}{where}.")
    name, message = notation.word(kind), printable(raised.message, 1000)
    # Scala's `???` is no exception's name, and needs no message.
    text = f"{name}: {message}" if message not in ("", name) and name != "???" else name
    return Failure(
        "exception",
        summary,
        raised=text,
        places=places,
        error_type=kind,
        variant=error_variant(kind, message),
        mistake=f"raised {function} {kind}",
    )
