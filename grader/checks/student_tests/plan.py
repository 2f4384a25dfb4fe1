"""A `student_tests` check, with the reference and its bugs frozen. A bundle has neither."""

from decimal import Decimal

from msgspec import Struct

from grader.checks.planned import PlannedCheck
from grader.scheme.checks import StudentTestsCheck


class PlannedBug(Struct, frozen=True):
    name: str
    """For staff: its file, or the change that was made."""
    data: bytes
    """What takes the place of the scheme's `file`."""
    functions: tuple[str, ...]
    """Those that differ from the reference's."""
    hint: str = ""
    marks: Decimal | None = None
    proof: str = ""
    """For staff: where a generated bug is wrong."""


class PlannedStudentTests(PlannedCheck, frozen=True, kw_only=True):
    spec: StudentTestsCheck
    reference: dict[str, bytes] = {}
    bugs: tuple[PlannedBug, ...] = ()

    @property
    def shares(self) -> list[Decimal]:
        """Returns what each bug is worth. Those with no marks of their own share what is left."""
        stated = [bug.marks for bug in self.bugs if bug.marks is not None]
        equal = (self.spec.marks_for_bugs - sum(stated)) / (len(self.bugs) - len(stated) or 1)
        return [equal if bug.marks is None else bug.marks for bug in self.bugs]
