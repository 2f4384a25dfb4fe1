"""An audit for a terminal. What fails it comes last, where the eye lands."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import PurePath
from textwrap import indent

from click import style

from grader.authoring.audit.audit import Audit, Known
from grader.authoring.audit.bugs import AuditedBugs
from grader.authoring.hollowing import Hollowing, idle_tests_text, unnoticed_text
from grader.core.results.model import Failure, total
from grader.core.values.text import plural, printable
from grader.languages.capabilities.editing import Mutant
from grader.languages.registry import language_of_scheme
from grader.scheme.checks import PROGRAM

_LONGEST = 200


def audit_text(audit: Audit) -> str:
    reference, *others = audit.known
    lines = list(_reference(reference, audit))
    lines += [line for known in others for line in _known(known, audit.plan.max_score)]
    if not audit.plan.scheme.starter:
        lines.append("- The scheme names no starter.")
    lines += [f"{_sign(False)} {printable(fault)}" for fault in audit.faults]
    lines += [line for audited in audit.bugs for line in _bugs(audited)]
    lines += _hollowing(audit.hollowing, audit.can_edit)
    if not audit.can_edit:
        language = language_of_scheme(audit.plan.scheme).name
        lines += [
            f"- grader cannot edit {language}, so no mutants were tried, and no function was",
            "  hollowed by itself. To test the checks on wrong answers, list some under `samples`.",
        ]
    elif all(spec.reads_files for spec in audit.plan.scheme.checks):
        lines.append("- No mutants were tried, because no check is on what the code does.")
    elif audit.known[0].as_wanted:
        lines += _mutants(audit)
    else:
        lines.append("- No mutants were tried, because the reference must earn full marks first.")
    verdict = f"The scheme passes its audit{'' if audit.can_edit else ', without mutants'}."
    if audit.failed:
        verdict = "The scheme fails its audit."
    elif audit.inconclusive:
        lines.append("\nAdd examples or tests, type hints in the reference, or a `compare` check.")
        verdict = "The scheme fails its audit: nothing is proven about too many mutants."
    return "\n".join([*lines, "", style(verdict, bold=True)])


def _sign(good: bool) -> str:
    return style("✓", "green") if good else style("✗", "red")


def _reference(known: Known, audit: Audit) -> Iterator[str]:
    """Gives the reference's marks, out of those that it can earn."""
    tried = [spec for spec in audit.plan.scheme.checks if spec.id not in audit.untried]
    if tried or not known.as_wanted:
        names = ", ".join(f"`{name}`" for name in audit.untried)
        max_score = total(spec.marks for spec in tried if not spec.extra)
        yield from _known(known, max_score, f", leaving out {names}" if names else "")


def _known(known: Known, max_score: Decimal, remark: str = "") -> Iterator[str]:
    result, wanted = known.result, known.wanted
    head = f"{_sign(known.as_wanted)} {printable(known.name)}"
    if result.score is None:
        yield f"{head} was not graded: {result.reason}"
        return
    should = f", and should earn {wanted}" if isinstance(wanted, Decimal) else ""
    yield f"{head} earns {result.score} / {max_score}{remark}{'' if known.as_wanted else should}"
    if known.as_wanted:
        return
    for check in result.checks:
        if isinstance(wanted, dict):
            due = wanted.get(check.id, check.score)
            should, shown = f", and should be {due}", due != check.score
        else:
            should = ""
            shown = bool(check.score) if result.score > wanted else check.status != "passed"
        if shown:
            yield f"    {check.id}: {check.score} / {check.max_score}{should}"
            yield from indent(printable(check.message, 500), "      ").splitlines()
            for finding in check.findings[:10]:
                place = f"{finding.place.file}:{finding.place.line}: " if finding.place else ""
                yield printable(f"      {place}{finding.text}")
    yield from (
        f"    {adjustment.reason}: {adjustment.change}" for adjustment in result.adjustments
    )


def _bugs(audited: AuditedBugs) -> Iterator[str]:
    spec, bugs = audited.check.spec, audited.check.bugs
    if not audited.has_model_tests:
        yield f"- The reference has no {spec.student_tests}, so it is not marked on `{spec.id}`."
        yield "  Put model tests beside it, and list them under `hand_in`."
    if bugs:
        proved = f"{sum(map(bool, audited.proofs))} of {plural(len(bugs), 'bug')}"
        yield f"{_sign(audited.is_sound)} In `{spec.id}`, {proved} can be exposed"
    for bug, proof in zip(bugs, audited.proofs, strict=True):
        proof = proof or "NOT shown to be wrong. Add a model test that exposes it, or remove it."
        yield printable(f"    {bug.name}: {proof}", 2 * _LONGEST)


def _hollowing(hollowing: Hollowing, by_function: bool) -> Iterator[str]:
    if not hollowing.refused and not hollowing.unnoticed:
        proved = "No function that a check reaches can do nothing and keep full marks"
        if not by_function:
            proved = "Work that does nothing fails every check that must be able to fail"
        yield f"{_sign(True)} {proved}"
    for refusal in hollowing.refused.values():
        yield f"{_sign(False)} {printable(str(refusal))}"
    for unnoticed in hollowing.unnoticed:
        sign = _sign(False) if unnoticed.is_marked else "-"
        yield f"{sign} {printable(unnoticed_text(unnoticed))}"
    for check_id, tests in hollowing.idle_tests.items():
        yield f"- {printable(idle_tests_text(check_id, tests))}"


def _mutants(audit: Audit) -> Iterator[str]:
    # In a project, each mutant names its own file.
    file = "" if audit.plan.files else PurePath(audit.plan.scheme.reference).name
    wrong = [
        (survivor, survivor.failure)
        for survivor in audit.survivors
        if survivor.failure and survivor.wrong
    ]
    others = [survivor for survivor in audit.survivors if not survivor.wrong]
    caught = audit.mutants - len(audit.survivors)
    slow = f", {audit.too_slow} of them for being far slower than the reference"
    made = plural(audit.mutants, "mutant")
    sign = _sign(not wrong and not audit.inconclusive)
    yield f"{sign} {caught} of {made} were caught{slow if audit.too_slow else ''}"
    if not audit.mutants:
        yield "    The reference has nothing to mutate, so nothing is proven about wrong answers."
    yield from _inputs_tried(audit)
    if audit.missed:
        yield f"\nMissed by the course's tests, and caught by another check ({len(audit.missed)}):"
    for missed in audit.missed:
        yield f"  {_change(missed.mutant, file)}  (caught by {missed.caught_by})"
        yield from (f"      {line}" for line in _evidence(missed.failure))
    groups = {
        "no wrong answer was found": [e for e in others if e.reached and not e.unproven],
        "nothing is proven, for want of valid inputs; read these yourself": [
            survivor for survivor in others if survivor.unproven
        ],
    }
    for why, survivors in groups.items():
        if survivors:
            yield f"\nFull marks, and {why} ({len(survivors)}):"
        for survivor in survivors:
            yield f"  {_change(survivor.mutant, file)}"
            if survivor.failure and survivor.failure.cause == "limit":
                yield f"      hit a limit on {printable(_input(survivor.failure), _LONGEST)}"
            elif survivor.failure:
                yield "      It is wrong if this guess is a valid input:"
                yield from (f"      {line}" for line in _evidence(survivor.failure))
    unreached = Counter(survivor.mutant.within for survivor in others if not survivor.reached)
    if unreached:
        yield f"\nFull marks, because no check reaches the code ({unreached.total()}):"
        yield from (f"  {plural(n, 'mutant')} of `{name}`" for name, n in unreached.items())
    if wrong:
        yield style(f"\nFull marks, but WRONG ({len(wrong)}):", "red")
        for survivor, failure in wrong:
            yield f"  {_change(survivor.mutant, file)}"
            yield from (f"      {line}" for line in _evidence(failure))
        yield "\nAdd these inputs to the scheme or its tests, or raise `cases`. If one is invalid,"
        yield "say which are valid, with a `compare` check and `inputs`."


def _inputs_tried(audit: Audit) -> Iterator[str]:
    for function, probes in audit.probes.items():
        name = "the program" if function == PROGRAM else f"`{function}`"
        tried = [(len(p.trial.cases), p.origin) for p in probes if p.trial.cases]
        if walks := audit.walks[function]:
            tried.append((len(walks), "the tests' calls in other orders"))
        for number, origin in tried:
            count = plural(number, "more input")
            yield f"    The rest were tried on {count} for {name}, from {origin}."


def _change(mutant: Mutant, file: str) -> str:
    before, after = (printable(text, _LONGEST) for text in (mutant.before, mutant.after))
    place = mutant.place
    line = f", {place.label}" if place.cell else f":{place.line}"
    return f"{printable(file or place.file)}{line}: {before}  →  {after}"


def _input(failure: Failure) -> str:
    if failure.command:
        given = [f"{name} {text!r}" for name, text in failure.files]
        given += [f"input {failure.stdin!r}"] if failure.stdin else []
        return printable(", with ".join([failure.command, *given]), 2 * _LONGEST)
    return failure.call or f"input {failure.stdin!r}"


def _evidence(failure: Failure) -> Iterator[str]:
    yield _input(failure)
    values = {"expected": failure.expected, "returned": failure.returned, "raised": failure.raised}
    values = {} if failure.diff else values
    yield from (f"  {k:<10}{printable(v, _LONGEST)}" for k, v in values.items() if v)
    yield from (f"  {line}" for line in failure.diff.splitlines()[:6])
    if failure.has_other_answers or (failure.command and not failure.raised):
        yield failure.summary
