"""Actions that share the class out among markers."""

import re
from itertools import cycle

from grader.core.values.text import plural
from grader.records.adjustments.decisions import CLASS, Shares, Slot
from grader.review.actions.base import Action, PendingChange, Refusal, read_text
from grader.review.classroom import Classroom
from grader.review.presence import Viewer, marker_name
from grader.review.roster_columns import roster_columns

_SLOT = Slot.of(Shares, CLASS)


def _share_out(by_id: dict[str, str], how: str, room: Classroom) -> PendingChange:
    markers = {room.run.key(name): marker for name, marker in by_id.items() if marker}
    count = plural(len({marker.casefold() for marker in markers.values()}), "marker")
    summary = f"Shared {plural(len(markers), 'submission')} among {count}, {how}"
    return PendingChange(summary, {_SLOT: Shares(markers)})


class ShareEvenly(Action, kw_only=True):
    markers: str
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        if self.remove:
            return PendingChange("Stopped sharing the class out", {_SLOT: None})
        names = filter(None, map(marker_name, re.split("[,;\n]", self.markers)))
        if not (markers := {name.casefold(): name for name in names}):
            raise Refusal("Name the markers, with commas between them.")
        # What is left to do is dealt first, so that it too is even. The order is not by name.
        order = sorted(room.run.order(True), key=lambda name: not room.standings[name].is_queued)
        return _share_out(dict(zip(order, cycle(markers.values()))), "evenly", room)


class ShareByColumn(Action, kw_only=True):
    column: str
    markers: str
    """A line such as `Tuesday = Kim` for each value."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        if not (values := roster_columns(room).get(self.column)):
            raise Refusal(f"The roster no longer has a column `{self.column}` to share by.")
        marker_for = {}
        for line in read_text(self.markers, "Name a marker for each value.").splitlines():
            value, _, marker = line.rpartition("=")
            value = " ".join(value.split())
            if line.strip() and not (value and value in values.values()):
                raise Refusal(f"`{line}` does not start with a value of that column, and `=`.")
            marker_for[value] = marker_name(marker)
        by_id = {name: marker_for.get(value, "") for name, value in values.items()}
        return _share_out(by_id, f"by {self.column}", room)
