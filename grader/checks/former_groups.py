"""Migration: the fingerprints and group ids that earlier releases made.

Stored comments are addressed to those ids, and stored bundles know misconceptions by those
fingerprints. Nothing here may change.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import Outcome
from grader.checks.plan import PlannedCheck
from grader.checks.programs.explain import first_mistake_in_run
from grader.checks.verdict import Verdict
from grader.core.results.groups import group_id
from grader.core.results.model import Failure
from grader.core.values import wire
from grader.core.values.digest import short_digest
from grader.core.values.wire import Wire
from grader.languages.protocol.worker import Reply
from grader.sandbox.process import Stopped
from grader.scheme.model import Scheme


def former_groups(check_id: str, verdict: Verdict, failure: Failure | None) -> tuple[str, ...]:
    """Lists the other ids that the group of a verdict with a fingerprint has had."""
    variant = failure.variant if failure else ""
    fingerprint = verdict.former_fingerprint or verdict.fingerprint
    # Groups were first named from our sentences, then from the answers, and then split by variant.
    names = [verdict.worded_fingerprint, fingerprint, fingerprint + variant]
    current = verdict.fingerprint + variant
    return tuple(
        group_id(check_id, name) for name in dict.fromkeys(names) if name not in ("", current)
    )


def former_fingerprint(check: PlannedCheck, wrong: Mapping[int, Outcome], judge: Judge) -> str:
    """Hashes the answers that were wrong by the earlier rules, as they were then hashed."""
    check, wrong = _as_stated(check, wrong, judge.context.plan.scheme)
    lenient = Judge(check.spec, judge.context, lenient=True)
    if not check.spec.validator or check.spec.runs_program:
        wrong = {i: each for i, each in wrong.items() if not lenient.is_right(check.cases[i], each)}
    if not wrong:
        return ""
    if check.cases[0].transcript:
        return short_digest([first_mistake_in_run(check, *each, lenient) for each in wrong.items()])
    prints = check.spec.prints == "compared"
    return short_digest(
        [(isinstance(each, Reply) and i, former_answer(each, prints)) for i, each in wrong.items()]
    )


def _as_stated(
    check: PlannedCheck, wrong: Mapping[int, Outcome], scheme: Scheme
) -> tuple[PlannedCheck, Mapping[int, Outcome]]:
    """Takes out the effects that planning has added to the check, which were not compared."""
    spec = next((spec for spec in scheme.checks if spec.id == check.spec.id), check.spec)
    if spec.prints != check.spec.prints:
        check = replace(check, cases=tuple(replace(case, printed=None) for case in check.cases))
    if spec.arguments != check.spec.arguments:
        check = replace(check, cases=tuple(replace(case, arguments=None) for case in check.cases))
        wrong = {
            index: replace(outcome, arguments=None) if isinstance(outcome, Reply) else outcome
            for index, outcome in wrong.items()
        }
    stated = replace(check.spec, prints=spec.prints, arguments=spec.arguments)
    return replace(check, spec=stated), wrong


def former_answer(outcome: Outcome, prints: bool) -> object:
    if isinstance(outcome, Stopped):
        return outcome.limit
    if not outcome.returned:
        return outcome.raised.types[:1] if outcome.raised else outcome.signature is None
    value, arguments = _untyped(outcome.value), _untyped(outcome.arguments)
    if prints:
        return outcome.printed, value
    return ascii((_as_lists(value), _as_lists(arguments))).replace("}", "")


def _untyped(value: Wire) -> Wire:
    """Returns the value as workers used to send it, with a list for a range, deque or view."""
    if type(value) is list:
        return [item if type(item) is int else _untyped(item) for item in value]
    if type(value) is not dict:
        return value
    for tag in value.keys() & wire.SEQUENCE_TAGS:
        return _untyped(value[tag])
    return {"generator" if tag == "stream" else tag: _untyped(part) for tag, part in value.items()}


def _as_lists(value: Wire) -> Wire:
    if type(value) is list:
        return [item if type(item) is int else _as_lists(item) for item in value]
    if type(value) is not dict:
        return value
    match value:
        case {"tuple": same} | {"array": [_, _, same]} | {"enum": [_, _, _, True, same]}:
            return _as_lists(same)
        case {"dataclass": [_, *parts]} | {"enum": [_, *parts]}:
            return {"instance": _as_lists(parts)}
    return {tag: _as_lists(content) for tag, content in value.items()}
