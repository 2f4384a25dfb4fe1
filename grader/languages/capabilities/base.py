"""The base of every capability, and the way to ask a build for one."""

from typing import ClassVar, TypeVar

from grader.core.errors import GraderError
from grader.languages.api import Build


class Capability(Build):
    does: ClassVar[str]
    """Completes "grader cannot ... in this language"."""


Offered = TypeVar("Offered", bound=Capability)


def require(build: Build, capability: type[Offered]) -> Offered:
    """Returns the build as that capability. Without it, the work is `not_graded`."""
    if not isinstance(build, capability):
        raise GraderError(f"grader cannot {capability.does} in {build.language}.")
    return build
