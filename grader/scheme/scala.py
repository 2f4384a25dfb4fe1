"""What a scheme says about hand-ins in Scala."""

from grader.scheme.section import Section


class ScalaOptions(Section, frozen=True, kw_only=True):
    files: tuple[str, ...] = ()
