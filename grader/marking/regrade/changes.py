"""Whose marks moved since the last finished run, and why."""

from collections.abc import Iterator

from grader.core.results.model import Change, Results, SubmissionResult

_ADJUSTMENTS = {
    "repairs": "the charge for repairs",
    "manual": "a manual mark",
    "late": "the late penalty",
    "override": "an override",
}


def find_changes(before: Results, after: Results) -> tuple[Change, ...]:
    earlier = {submission.id: submission for submission in before.submissions}
    causes = _causes(before, after)
    languages = {name for name, now in after.versions.items() if before.versions.get(name) != now}
    changes = []
    for new in after.submissions:
        old = earlier.pop(new.id, None)
        if old is None:
            changes.append(Change(new.id, new.label, "absent", _mark(new), "it is new"))
        elif _mark(old) != _mark(new):
            why = "; ".join(_why(old, new, causes, languages)) or "the manual criteria changed"
            changes.append(Change(new.id, new.label, _mark(old), _mark(new), why))
    gone = "it is no longer among the submissions"
    changes += [Change(old.id, old.label, _mark(old), "absent", gone) for old in earlier.values()]
    # A final mark may have been handed on already, so those come first.
    final = {submission.id for submission in before.submissions if submission.score is not None}
    return tuple(sorted(changes, key=lambda move: move.id not in final))


def _mark(result: SubmissionResult) -> str:
    if result.status == "not_graded":
        return "not graded"
    if result.score is None:
        so_far = sum((part.change for part in result.adjustments), result.automatic or 0)
        return f"{float(so_far):.12g} so far"
    return str(result.score)


def _causes(before: Results, after: Results) -> dict[str, str]:
    """Says what has changed for each check."""
    earlier = {check.id: check.basis for check in before.checks}
    causes = dict.fromkeys(earlier.keys() - {c.id for c in after.checks}, "it was removed")
    for check in after.checks:
        if check.id not in earlier:
            causes[check.id] = "it was added"
            continue
        changed = [name for name, now in check.basis.items() if earlier[check.id].get(name) != now]
        # New cases nearly always follow from some other change, which says more.
        if named := [name for name in changed if name != "its cases"] or changed:
            causes[check.id] = f"{' and '.join(named)} changed"
    return causes


def _why(
    old: SubmissionResult, new: SubmissionResult, causes: dict[str, str], languages: set[str]
) -> Iterator[str]:
    # The digest of work that was never read, such as a text entry, says nothing of its files.
    is_unread = bool(old.hand_in) and not (old.checks or new.checks)
    if old.digest != new.digest or (is_unread and old.hand_in != new.hand_in):
        yield "the submission changed"
    elif new.status == "not_graded":
        yield new.reason
    elif old.status == "not_graded" and not new.adjustments:
        yield "it could be marked this time"
    else:
        otherwise = f"{new.language} changed" if new.language in languages else "it was run again"
        was, now = ({check.id: check for check in submission.checks} for submission in (old, new))
        for name in now | was:
            checks = was.get(name), now.get(name)
            first, second = (check.score if check else 0 for check in checks)
            if first != second:
                skipped = any(check and check.status == "skipped" for check in checks)
                cause = causes.get(name, "a check that it needs moved" if skipped else otherwise)
                yield f"{name} went from {first} to {second}, as {cause}"
    for kind, words in _ADJUSTMENTS.items():
        had, has = (
            {(a.id, a.change) for a in submission.adjustments if a.kind == kind and a.change}
            | {(a.id, None) for a in submission.adjustments if a.kind == kind != "late"}
            for submission in (old, new)
        )
        if had != has:
            yield f"{words} {'was added' if not had else 'changed' if has else 'was removed'}"
    if ("submitted" in old.awaiting) != ("submitted" in new.awaiting):
        yield "what is known of its lateness changed"
