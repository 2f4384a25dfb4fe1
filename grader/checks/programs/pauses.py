"""A closing "Press Enter" in a whole program: a repair if the output before it is right."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import Outcome
from grader.checks.context import Context
from grader.checks.plan import Case
from grader.core.results.model import Place, Repair
from grader.languages.base import Program
from grader.languages.protocol.worker import Raised, Reply


def with_pauses_settled(
    cases: Sequence[Case], outcomes: Sequence[Outcome], judge: Judge, program: Program
) -> list[Outcome]:
    """Records each pause as a repair or, where the scheme allows none, as Python's own error."""
    context, settled = judge.context, list(outcomes)
    for index, outcome in enumerate(outcomes):
        if not isinstance(outcome, Reply) or not outcome.pause:
            continue
        file, line = outcome.pause
        if not context.plan.scheme.repairs:
            raised = Raised(["EOFError"], "EOF when reading a line", [(file, line, "")])
            settled[index] = Reply(raised=raised, ran_out=True)
        elif judge.is_right(cases[index], outcome):
            _record(
                replace(_repair(file, line, program), hidden=judge.spec.hidden), program, context
            )
    return settled


def carry_over_pause(rewritten: Program, program: Program, context: Context) -> None:
    """Records the pause that a rewritten copy needed, with no line, since the lines differ."""
    for repair in context.unexplained.repairs_in_checks.get(rewritten, ()):
        _record(replace(_repair("", 0, program), hidden=repair.hidden), program, context)


def _record(repair: Repair, program: Program, context: Context) -> None:
    # One is enough, however many ways out of the program have a pause. A visible one is best.
    known = context.repairs_in_checks.get(program)
    if not known or (known[0].hidden and not repair.hidden):
        context.repairs_in_checks[program] = [repair]


def _repair(file: str, line: int, program: Program) -> Repair:
    known = file in program.sources and 0 < line <= program.sources[file].count("\n") + 1
    where = f" on line {line} of {file}" if known else ""
    problem = f"After its last output, the program waits for Enter{where}"
    message = f"{problem}. It was pressed, so that the output could be marked."
    return Repair("top-level", message, Place(file, line) if known else None, problem, "input")
