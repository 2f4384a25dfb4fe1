"""Example submissions, with the marks that `grader audit` must give them."""

from decimal import Decimal
from typing import Annotated

from msgspec import Meta

from grader.scheme.section import Section


class Sample(Section, frozen=True, kw_only=True):
    path: Annotated[str, Meta(description="A file, folder or archive, relative to the scheme")]
    marks: Annotated[
        Decimal | dict[str, Decimal],
        Meta(description="The total that it must get, or the marks for some checks, by id"),
    ]
