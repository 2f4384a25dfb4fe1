"""A closing "Press Enter" in a whole program: a repair if the output before it is right."""

from msgspec.structs import replace

from grader.checks.context import Context
from grader.core.results.model import Place, Repair
from grader.languages.api import Build


def carry_over_pause(rewritten: Build, build: Build, context: Context) -> None:
    """Records the pause that a rewritten copy needed, with no line, since the lines differ."""
    for repair in context.unexplained.repairs_in_checks.get(rewritten, ()):
        record_pause("", 0, repair.hidden, build, context)


def record_pause(file: str, line: int, hidden: bool, build: Build, context: Context) -> None:
    repair = replace(_repair(file, line, build), hidden=hidden)
    # One is enough, however many ways out of the program have a pause. A visible one is best.
    known = context.repairs_in_checks.get(build)
    if not known or (known[0].hidden and not repair.hidden):
        context.repairs_in_checks[build] = [repair]


def _repair(file: str, line: int, build: Build) -> Repair:
    known = file in build.sources and 0 < line <= build.sources[file].count("\n") + 1
    where = f" on line {line} of {file}" if known else ""
    problem = f"After its last output, the program waits for Enter{where}"
    message = f"{problem}. It was pressed, so that the output could be marked."
    return Repair("top-level", message, Place(file, line) if known else None, problem, "input")
