"""Has the reference make a check's runs, and refuses a check that it would itself fail."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.migrations import digest_of_runs
from grader.checks.programs.explain import explain_crash
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.judge import ProgramJudge
from grader.checks.programs.plan import PlannedRuns
from grader.checks.programs.runner import RunOutcome
from grader.checks.programs.screen import lines_of
from grader.checks.reference import Answered, Reference
from grader.core.errors import InputError
from grader.scheme.locations import Key
from grader.scheme.runs import ONE_TEXT, is_plain_path

ONE_LINE = "a backslash and an `n`. To end a line with `\\n`, put the text in double quotes."


def has_unread_escape(text: str) -> bool:
    return "\\n" in text and "\n" not in text


def answer_runs(
    check: PlannedRuns, runs: Sequence[RunInput], reference: Reference, key: Key
) -> Answered[PlannedRuns]:
    """Freezes the runs with what the reference does in each."""
    spec, context = check.spec, reference.context
    if any(has_unread_escape(run.stdin) for run in runs):
        check = replace(check, warnings=(*check.warnings, f"`{spec.id}` types {ONE_LINE}"))
    reference.require_in_support((*key, "validator"), spec.validator)
    _require_bad_lines(check, runs, reference, key)
    cases, judge = [], ProgramJudge(check, context)
    with judge.start(context.reference) as runner:
        outcomes = list(runner.replay(runs))
        seconds = runner.cpu_seconds()
    for index, (run, outcome) in enumerate(zip(runs, outcomes, strict=False)):
        place, case = (*key, spec.key, index), judge.case_from(run, outcome)
        if case is None:
            raise _no_answer(run, outcome, reference, place)
        if not judge.is_right(case, outcome):
            said = judge.explain(case, outcome, context.reference).summary
            said = said.replace("Your program's", "its", 1).replace("Your program", "it", 1)
            advice = " ".join([*judge.flags, "Mend the reference, or this check."])
            raise reference.error(place, f"the reference fails this run: {said}", advice)
        cases.append(case)
    # A student may hand in the files of their own trial runs, which must not stand for these.
    names = {name for case in cases for name in case.expected.files}
    for run in runs:
        names.update(run.files or (), filter(is_plain_path, run.args))
    unwanted = tuple(sorted(names - context.plan.provided.keys()))
    frozen = replace(check, cases=tuple(cases), unwanted=unwanted)
    return Answered(replace(frozen, cases_digest=digest_of_runs(frozen)), seconds)


def _no_answer(run: RunInput, outcome: RunOutcome, reference: Reference, key: Key) -> InputError:
    shown = f"the input {run.stdin[:200]!r}"
    if run.files is not None:
        shown = f"the arguments {list(run.args)} and {shown}"
    failure = replace(explain_crash(outcome, reference.context.reference), call=shown)
    advice = f"It reads more lines than that. {ONE_TEXT}" if outcome.ran_out else ""
    return reference.failed(key, failure, advice)


def _require_bad_lines(
    check: PlannedRuns, runs: Sequence[RunInput], reference: Reference, key: Key
) -> None:
    typed = {line for run in runs for line in lines_of(run.stdin)}
    unused = [(key, line) for line in check.spec.rejects if line not in typed]
    for index, run in enumerate(runs):
        own = [line for line in run.rejects if line not in lines_of(run.stdin)]
        unused += [((*key, check.spec.key, index), line) for line in own]
    for place, line in unused:
        advice = "`rejects` lists bad lines. Put each in `stdin`, with a good line after it."
        raise reference.error((*place, "rejects"), f"the line `{line}` is never typed", advice)
