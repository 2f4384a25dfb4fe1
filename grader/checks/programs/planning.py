"""Refuses a check of a whole program that could not tell right work from wrong."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import case_from, replay, request_for, start_worker
from grader.checks.plan import PlannedCheck
from grader.checks.programs.explain import explain_run
from grader.checks.programs.runs import given_to, has_transcript
from grader.checks.programs.screen import lines_of
from grader.checks.reference import Answered, Reference
from grader.core.values.digest import short_digest
from grader.languages.protocol.transcript import Transcript
from grader.languages.protocol.worker import Call, Reply
from grader.scheme.model import Check
from grader.scheme.runs import OF_TABLES, Run, check_run, is_plain_path
from grader.scheme.yaml_file import Key, Locations

PROGRAM_OPTIONS = frozenset(
    "partial validator prompts tolerance exact ignore contains matches rejects dice".split()
)
_OF_WHOLE_RUNS = {"output", "status", "files", "extra-files"}
ONE_LINE = "a backslash and an `n`. To end a line with `\\n`, put the text in double quotes."


def has_unread_escape(text: str) -> bool:
    return "\\n" in text and "\n" not in text


def validate_options(spec: Check, at: Locations, key: Key) -> None:
    """Raises `InputError` for options that contradict each other, or cannot apply."""
    for word in spec.ignore:
        if (word in OF_TABLES) == spec.runs_program:
            owner = "a table that is an answer" if word in OF_TABLES else "a whole program"
            cause = f"`ignore: {word}` has no effect on this check"
            raise at.error((*key, "ignore"), cause, f"Remove it; it belongs with {owner}.")
    for name in ("exact", "contains", "matches", "rejects"):
        if getattr(spec, name) and not spec.runs_program:
            advice = "Remove it; it belongs with a whole program."
            raise at.error((*key, name), f"`{name}` has no effect on this check", advice)
    try:
        check_run(Run(contains=spec.contains, matches=spec.matches))
    except ValueError as error:
        raise at.error(key, str(error), "Correct `contains` or `matches`.") from None
    if spec.exact and (spec.tolerance is not None or set(spec.ignore) - _OF_WHOLE_RUNS):
        cause = "`exact` cannot go with a `tolerance`, nor with an `ignore` of anything in the text"
        raise at.error((*key, "exact"), cause, "Remove one of them.")
    if spec.stdin and (idle := _OF_WHOLE_RUNS.intersection(spec.ignore) - {"status"}):
        cause = f"`stdin` compares the output and no files, so it cannot ignore `{min(idle)}`"
        raise at.error((*key, "ignore"), cause, "Use `runs` to compare files.")


def answer_runs(
    check: PlannedCheck, calls: Sequence[Call], reference: Reference, key: Key
) -> Answered:
    """Freezes the runs with what the reference does in each."""
    spec, context = check.spec, reference.context
    if any(has_unread_escape(call.args[0]) for call in calls):
        check = replace(check, warnings=(*check.warnings, f"`{spec.id}` types {ONE_LINE}"))
    if not any(has_transcript(call, spec) for call in calls):
        return reference.answer(check, calls, key)
    if not all(has_transcript(call, spec) for call in calls):
        cause = f"`{spec.inputs}` gives both texts and runs"
        raise reference.error(key, cause, 'Give each text as `{"stdin": text}`.')
    reference.require_in_support((*key[:-1], "validator"), spec.validator)
    _require_bad_lines(calls, spec, reference, key)
    with start_worker(context.reference, check) as worker:
        outcomes = list(replay(worker, request_for(spec, calls), len(calls)))
        seconds = worker.process.cpu_seconds()
    cases, judge = [], Judge(spec, context)
    for index, (call, outcome) in enumerate(zip(calls, outcomes, strict=False)):
        case = case_from(spec, call, outcome)
        if case is None or not isinstance(outcome, Reply):
            raise reference.gave_no_answer((*key, index), call, outcome)
        if not judge.is_right(case, outcome):
            said = explain_run(case, outcome, judge).summary
            said = said.replace("Your program's", "its", 1).replace("Your program", "it", 1)
            advice = " ".join([*judge.flags, "Mend the reference, or this check."])
            raise reference.error((*key, index), f"the reference fails this run: {said}", advice)
        cases.append(case)
    # A student may hand in the files of their own trial runs, which must not stand for these.
    names = {name for case in cases for name in (case.transcript or Transcript()).files}
    for given in (given_to(call, spec) for call in calls):
        names.update(given.files, filter(is_plain_path, given.args))
    unwanted = tuple(sorted(names - context.plan.provided.keys()))
    frozen = replace(check, cases=tuple(cases), cases_digest=short_digest(cases), unwanted=unwanted)
    return Answered(frozen, seconds)


def _require_bad_lines(calls: Sequence[Call], spec: Check, reference: Reference, key: Key) -> None:
    typed = [lines_of(given_to(call, spec).stdin) for call in calls]
    unused = [(key[:-1], line) for line in spec.rejects if not any(line in each for each in typed)]
    for index, call in enumerate(calls):
        own = call.kwargs.get("rejects", ())
        unused += [((*key, index), line) for line in own if line not in typed[index]]
    for place, line in unused:
        advice = "`rejects` lists bad lines. Put each in `stdin`, with a good line after it."
        raise reference.error((*place, "rejects"), f"the line `{line}` is never typed", advice)
