"""What a check's fingerprint is a hash of, so that those who are wrong alike can be grouped."""

from collections.abc import Mapping

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import Outcome
from grader.checks.former_groups import former_answer
from grader.checks.plan import Case, PlannedCheck
from grader.checks.programs.explain import mistake_in_run, texts_sought
from grader.core.values.wire import Wire
from grader.languages.protocol.worker import Reply


def wrong_answers(check: PlannedCheck, wrong: Mapping[int, Outcome], judge: Judge) -> list[object]:
    """Writes each answer so that only equal ones are alike. `wrong` is by the case's index."""
    if check.cases[0].transcript:
        sought = texts_sought(check)
        return [mistake_in_run(check, *each, judge, sought) for each in wrong.items()]
    # Where a limit is hit depends on the machine, so its position is left out.
    return [
        (isinstance(outcome, Reply) and index, _answer(check.cases[index], outcome, judge))
        for index, outcome in wrong.items()
    ]


def _answer(case: Case, outcome: Outcome, judge: Judge) -> object:
    former = former_answer(outcome, judge.spec.prints == "compared")
    if not isinstance(outcome, Reply) or not outcome.returned:
        return former
    strict = judge.comparison.strict_types
    value = _canonical(outcome.value, strict)
    arguments = None if case.arguments is None else _canonical(outcome.arguments, strict)
    printed = None if case.printed is None else outcome.printed
    has_failed = judge.exits_wrongly(case, outcome)
    # A group keeps its id if the earlier hash held the whole answer. That one dropped every `}`.
    text = ascii((value, arguments))
    was_whole = former == text or (former == (printed, value) and arguments is None)
    if was_whole and "{" not in text and not has_failed:
        return former
    return {"value": value, "arguments": arguments, "printed": printed, "failed": has_failed}


def _canonical(value: Wire, strict: bool) -> Wire:
    """Writes alike the values that the check takes to be equal, such as a tuple and a list."""
    if type(value) is list:
        return [item if type(item) is int else _canonical(item, strict) for item in value]
    if type(value) is not dict:
        return value
    match value:
        case {"array": [_, [*shape], _]} if 0 in shape[:-1]:
            return {"empty array": shape}  # Its items do not show its shape.
        case {"array": [_, _, same]} | {"enum": [_, _, _, True, same]}:
            return _canonical(same, strict)
        case {"tuple": same} if not strict:
            return _canonical(same, strict)
        case {"dataclass": [_, *parts]} | {"enum": [_, *parts]}:
            # Without its module, which is the file's name.
            return {"instance": _canonical(parts, strict)}
    return {tag: _canonical(content, strict) for tag, content in value.items()}
