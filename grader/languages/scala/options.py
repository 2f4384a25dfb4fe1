"""What a scheme says about hand-ins in Scala."""

from typing import Annotated

from msgspec import Meta

from grader.scheme.section import Section

_File = Annotated[str, Meta(pattern=r"^[^/\\]+\.scala$")]
_Function = Annotated[str, Meta(pattern=r"^[^\W\d]\w*$")]


class ScalaOptions(Section, frozen=True, kw_only=True):
    files: Annotated[
        dict[_File, tuple[_Function, ...]],
        Meta(description="Each file that students hand in, and the functions that belong in it"),
    ] = {}
    names: Annotated[
        dict[_Function, tuple[_Function, ...]],
        Meta(description="Other names that a function may have"),
    ] = {}
    reference: Annotated[
        str | None, Meta(description="A model answer's file or folder, for `follow_through`")
    ] = None
