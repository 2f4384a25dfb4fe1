"""What a scheme says about how notebooks run."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from grader.scheme.checks import Name
from grader.scheme.model import Scheme
from grader.scheme.section import Section


class PythonOptions(Section, frozen=True, kw_only=True):
    cell_errors: Annotated[
        Literal["repair", "stop"],
        Meta(description="`stop` ends a cell at its first error, as Jupyter does"),
    ] = "repair"
    seed: Annotated[
        Annotated[int, Meta(ge=0, lt=2**32)] | None,
        Meta(description="Seeds `random` and NumPy before each cell, as Otter does"),
    ] = None
    seed_variable: Annotated[
        Name | None, Meta(description="Is set to `seed` before each cell, in place of seeding")
    ] = None


def options_of(scheme: Scheme) -> PythonOptions:
    return msgspec.convert(scheme.sections.get("python", {}), PythonOptions)
