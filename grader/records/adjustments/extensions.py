"""Extensions that were given in review: to a submission, or to someone who had none yet.

What a submission's id will be is not known until it comes, so such an extension belongs to the
person. It applies to whatever they hand in, alone or in a team.
"""

from collections.abc import Mapping
from datetime import datetime

from grader.core.results.origin import Origin, Person
from grader.records.adjustments import apply
from grader.records.adjustments.decisions import Decisions, Extension, Slot
from grader.scheme.times import Length


def owner_for(person: Person) -> str:
    """Returns the owner under which to keep a missing person's extension."""
    return _owners(person)[0]


def owners_in(origin: Origin | None) -> list[str]:
    """Lists every owner that the people of a submission may have had while they were missing."""
    return [owner for person in origin.people for owner in _owners(person)] if origin else []


def _owners(person: Person) -> list[str]:
    # No submission's id has a slash in it.
    names = [*person.ids.items(), ("name", person.name)]
    return [f"{kind}/{text.casefold()}" for kind, text in names]


def extensions_for(
    decisions: Decisions, submission_id: str, origin: Origin | None
) -> dict[Slot, Extension]:
    """Finds a submission's own extension, and those of its people."""
    return {
        Slot.of(Extension, owner): extension
        for owner in (submission_id, *owners_in(origin))
        if (extension := decisions.get(Extension, owner))
    }


def extension_of(decided: Extension) -> apply.Extension:
    return Length(*decided.length) if decided.length else decided.until or "waived"


def cut_offs(
    sheet: apply.Adjustments,
    decisions: Decisions,
    origins: Mapping[str, Origin | None],
    before: datetime,
) -> dict[str, datetime]:
    """Moves `before` for each submission that has an extension, to the end of its last minute."""
    moved = {}
    for name, origin in origins.items():
        given = list(map(extension_of, extensions_for(decisions, name, origin).values()))
        if (in_sheet := sheet.by_id.get(name)) and in_sheet.extension is not None:
            given.append(in_sheet.extension)
        if times := [
            apply.extended(before, extension) for extension in given if extension != "waived"
        ]:
            moved[name] = max(before, max(times).replace(second=59))
    return moved
