"""Migrations: the digests, fingerprints and group ids that stored results and bundles hold.

Stored comments are addressed to those ids, and bundles of format 1 know misconceptions by those
fingerprints. Nothing here may change.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.programs.plan import PlannedRuns, RunCase
from grader.checks.verdict import Verdict
from grader.core.results.groups import group_id
from grader.core.results.model import Failure
from grader.core.values import wire
from grader.core.values.digest import short_digest
from grader.core.values.wire import Wire
from grader.languages.protocol.runs import RunResult, Transcript
from grader.languages.protocol.worker import Call, Reply
from grader.sandbox.process import Stopped
from grader.scheme.checks import CallsCheck
from grader.scheme.model import Scheme

_Outcome = Reply | Stopped
_KEPT_BY_FIRST_BUNDLES = 2_000_000
"""Bundles from the first release hold only this many bytes of the reference's output."""


class Case(Struct, frozen=True):
    """A case as format 1 had it, for calls and runs alike. Results hold a hash of its `repr`."""

    call: Call
    value: Wire = None
    raises: str | None = None
    arguments: list[Wire] | None = None
    printed: str | None = None
    transcript: Transcript | None = None


def digest_of_calls(cases: Sequence[CallCase]) -> str:
    return short_digest([Case(c.call, c.value, c.raises, c.arguments, c.printed) for c in cases])


def digest_of_runs(check: PlannedRuns) -> str:
    def stored(case: RunCase) -> Case:
        call = case.run.as_arguments()
        if case.raises:
            return Case(call, raises=case.raises)
        is_plain = check.is_plain(case.run) and not case.expected.status
        return Case(call, case.expected.output, transcript=None if is_plain else case.expected)

    return short_digest(list(map(stored, check.cases)))


def cut_like(expected: str, printed: str) -> str:
    """Returns as much of the output as a bundle has kept of the reference's."""
    # A cut through a character leaves a replacement for it, which is up to two bytes longer.
    if not 0 <= len(expected.encode(errors="replace")) - _KEPT_BY_FIRST_BUNDLES <= 2:
        return printed
    return printed.encode(errors="replace")[:_KEPT_BY_FIRST_BUNDLES].decode(errors="replace")


def run_cut_like(case: RunCase, result: RunResult) -> RunResult:
    output = result.transcript.output
    if (cut := cut_like(case.expected.screen, output)) == output:
        return result
    return replace(result, transcript=replace(result.transcript, screen=cut))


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


def former_fingerprint(wrong: Mapping[int, _Outcome], prints: bool) -> str:
    """Hashes the answers that were wrong by the earlier rules, as they were then hashed."""
    answers = [
        (isinstance(outcome, Reply) and index, former_answer(outcome, prints))
        for index, outcome in wrong.items()
    ]
    return short_digest(answers) if answers else ""


def as_reply(outcome: RunResult | Stopped) -> _Outcome:
    """Returns a plain run as it was then hashed: a call that returns its output."""
    if isinstance(outcome, Stopped):
        return outcome
    return Reply(outcome.transcript.output, outcome.raised, outcome.missing)


def held_whole_answer(former: object, value: Wire, arguments: Wire, printed: str | None) -> bool:
    """Returns True if the earlier hash lost nothing, so that the group can keep its id."""
    text = ascii((value, arguments))
    # It dropped every `}`.
    return (
        former == text or (former == (printed, value) and arguments is None)
    ) and "{" not in text


def as_stated(
    check: PlannedCalls, wrong: Mapping[int, _Outcome], scheme: Scheme
) -> tuple[PlannedCalls, Mapping[int, _Outcome]]:
    """Takes out the effects that planning has added to the check, which were not compared."""
    spec = next((spec for spec in scheme.checks if spec.id == check.spec.id), check.spec)
    assert isinstance(spec, CallsCheck)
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


def former_answer(outcome: _Outcome, prints: bool) -> object:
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
